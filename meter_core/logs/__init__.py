"""From a file to whole lines: sources, tailing, zstd frames and line splitting."""
