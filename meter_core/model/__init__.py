"""The plain values that every other part speaks in. Times are epoch milliseconds."""
