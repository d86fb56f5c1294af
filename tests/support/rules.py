"""dsh's meter, written naively from its rules and sharing nothing with the code under test.

It knows no attachments, and takes a stream's blocks from `block-end` alone.
"""

import json
from math import ceil

BUCKETS = {
    "uncachedInputTokens": "inputTokens",
    "outputTokens": "outputTokens",
    "cacheReadTokens": "cacheReadTokens",
    "cacheWriteTokens": "cacheWriteTokens",
}


def units(text):
    return sum(2 if ord(character) > 0xFFFF else 1 for character in text)


def q(text):
    return ceil(units(text) / 4)


def block(one):
    if one["type"] == "tool-result":
        return 4 + sum(map(block, one["content"]))
    return 4 + (q(one["name"]) + q(one["arguments"]) if one["type"] == "tool-call" else q(one["text"]))


def message(one):
    if not one["content"] and one["role"] in ("system", "developer", "assistant"):
        return 0
    if one["role"] == "system":
        return 4 + q("".join(part["text"] for part in one["content"]))
    return 4 + sum(map(block, one["content"]))


def prompt(usage):
    return usage["inputTokens"] + usage.get("cacheReadTokens", 0) + usage.get("cacheWriteTokens", 0)


def readings(records):
    """Yields the figures after each event, as `ctxtop trace` spells them."""
    version = records[0]["version"]
    surface, chunks, samples = [], {}, {}
    header = anchor = window = pressure = shadow = None
    running = retries = at_step_start = 0
    for event in records[1:]:
        kind, data, sample = event["type"], event["data"], None
        before = sum(tokens for _, tokens, _ in surface)
        if kind == "request/header":
            header = {"system": None, **data["header"], "tools": data["header"].get("tools") or None}
        elif kind == "request/context":
            window = data.get("contextWindow")
        elif kind == "step/start":
            at_step_start = before
        elif kind == "llm/retry-started":
            retries += 1
        elif kind == "assistant/chunk":
            chunks[event["seq"]] = data["chunk"]
            sample = data["chunk"].get("usage")
        if kind in ("assistant/message", "assistant/attempt"):
            stream = [one["chunk"] for one in data.get("stream", ())]
            sample = data.get("usage") or next((c["usage"] for c in reversed(stream) if "usage" in c), None)
        if kind == "assistant/message":
            if version < 2:
                stream = [
                    chunks[seq] for first, last in event["sourceEventSeqs"] for seq in range(first, last + 1)
                ]
            blocks = [one["block"] for one in stream if "block" in one]
            if stream[-1]["reason"]["kind"] == "max-tokens":
                blocks = [one for one in blocks if one["type"] != "tool-call"]
            usage = data.get("usage") if header else None
            reply = message({"role": "assistant", "content": blocks} if usage else data["message"])
            anchor = (header, usage, (before if version >= 3 else at_step_start) + reply)
        if sample:
            samples[data["turn"], data["step"], retries] = sample
            pressure = (prompt(sample), running)
        if op := event.get("surfaceOp"):
            node = (event["seq"], message(data.get("message", data)), kind == "system/message")
            if op == "append":
                surface.append(node)
                running += node[1]
            else:
                seqs = [seq for seq, _, _ in surface]
                start, end = op.get("start", op.get("startSeq")), op.get("end", op.get("endSeq"))
                surface[seqs.index(start) : seqs.index(end) + 1] = [node]
                running += 0 if shadow is None else node[1] - shadow
        shadow = data["shadowedTokenCount"] if kind in ("compaction/prune", "compaction/summary") else None
        yield event["seq"], _figures(surface, header, anchor, window, pressure, running, samples.values())


def _figures(surface, header, anchor, window, pressure, running, samples):
    total = sum(tokens for _, tokens, _ in surface)
    tools = (
        4 + q(json.dumps(header["tools"], separators=(",", ":"), ensure_ascii=False))
        if header and header["tools"]
        else 0
    )
    system = 4 + q(header["system"]) if header and header["system"] else 0
    baseline, delta = ("estimated", tools + system + total), 0
    if anchor and anchor[0] == header:
        reported = prompt(anchor[1]) + anchor[1]["outputTokens"] if anchor[1] else -1
        estimate = tools + system + anchor[2]
        baseline, delta = (
            ("usage", reported) if reported >= estimate else ("estimated", estimate),
            total - anchor[2],
        )
    elif header is None and total == 0:
        baseline = ("none", 0)
    prompt_node = next((tokens for _, tokens, is_system in reversed(surface) if is_system and tokens), 0)
    projected = (
        {"pressureTokens": pressure[0], "projectedTokens": max(0, pressure[0] + running - pressure[1])}
        if pressure
        else {}
    )
    return {
        "measure": {
            "baseline": {"kind": baseline[0], "tokens": baseline[1]},
            "surfaceDeltaTokens": delta,
            "totalTokens": max(0, baseline[1] + delta),
            "surfaceTokens": total,
        },
        "tokenUsage": {name: sum(one.get(key, 0) for one in samples) for name, key in BUCKETS.items()},
        "contextPressure": ({"contextWindow": window} if window else {}) | projected,
        "contextBreakdown": {
            "systemTokens": system + prompt_node,
            "toolsTokens": tools,
            "messageTokens": total - prompt_node,
        },
    }
