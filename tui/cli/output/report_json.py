"""A snapshot as JSON. docs/commands.md describes each key."""

from functools import partial

from msgspec import to_builtins

import meter_core as core
from meter_core import Attempt, Contents, Cost, Moment, Relatives, Snapshot, Source, Totals, Turn, Usage
from meter_core.fold.trace import Metered, metered

from .json import SCHEMA, Json, log_text, path_text, session_json, usd


def figures(given: Metered) -> Json:
    """Under dsh's names."""
    measure = given.measure
    return {
        "measure": {
            "logRevision": measure.log_revision,
            "baseline": {"kind": measure.baseline.kind, "tokens": measure.baseline.tokens},
            "surfaceDeltaTokens": measure.surface_delta_tokens,
            "totalTokens": measure.total_tokens,
            "surfaceTokens": measure.surface_tokens,
        },
        "tokenUsage": to_builtins(given.token_usage),
        "contextPressure": to_builtins(given.context_pressure),
        "contextBreakdown": to_builtins(given.context_breakdown),
    }


def report(snapshot: Snapshot, source: Source | None, relatives: Relatives, priced: bool) -> Json:
    limits, attempts = snapshot.limits(), snapshot.attempts
    client = snapshot.billed.client
    document: Json = {
        "schema": SCHEMA,
        "session": session_json(snapshot, source),
        **figures(metered(snapshot)),
        "composition": {"unloggedTokens": None, **to_builtins(snapshot.composition)},
        "overheadKnown": snapshot.gauge.whole,
        "window": limits.window,
        "windowSource": limits.window_source,
        "largerWindow": limits.larger_window,
        "compactAt": limits.compact_at,
        "compactAtSource": limits.compact_at_source,
        "forecast": to_builtins(core.forecast(attempts, snapshot.gauge.tokens, limits.compact_at)),
        "quotas": to_builtins(snapshot.quotas),
        "estimateRatio": core.estimate_ratio(attempts),
        "billed": {
            "own": _counts(snapshot.billed.own),
            "inherited": _counts(snapshot.billed.inherited),
            "children": _counts(relatives.billed(snapshot)),
            "summaries": _counts(snapshot.billed.summaries),
        },
        "billedInFull": relatives.in_full(snapshot),
        "clientTotal": client
        and {
            "tokens": client.tokens,
            "usd": client.usd,
            "beyondTheLogsTokens": relatives.beyond_the_logs(snapshot),
        },
        "missingChildren": relatives.missing(snapshot),
        "attempts": [partial(_priced_attempt if priced else _attempt, attempt) for attempt in attempts],
        "turns": [_turn(turn) for turn in snapshot.turns],
        "events": [_moment(moment, snapshot) for moment in snapshot.moments],
        **_contents(snapshot),
        "children": [_child(child) for child in relatives.children],
        "problems": _problems(snapshot, relatives),
        "problemCount": snapshot.problem_count,
    }
    document["measure"]["nodes"] = [
        {"seq": node.seq, "tokens": node.tokens, "heuristicTokens": node.heuristic_tokens}
        for node in snapshot.nodes
    ]
    if priced:
        _add_costs(document, snapshot, relatives)
    return document


def _counts(usage: Usage | Totals) -> Json:
    return {
        "uncachedInputTokens": usage.uncached_input_tokens,
        "outputTokens": usage.output_tokens,
        "cacheReadTokens": usage.cache_read_tokens or 0,
        "cacheWriteTokens": usage.cache_write_tokens or 0,
    }


def _masked(value: object) -> Json:
    return {key: log_text(one) if isinstance(one, str) else one for key, one in to_builtins(value).items()}


def _attempt(attempt: Attempt) -> Json:
    usage = attempt.usage
    return {
        "turn": attempt.turn,
        "step": attempt.step,
        "attempt": attempt.attempt,
        "kind": attempt.kind,
        "purpose": attempt.purpose,
        "outcome": attempt.outcome,
        "inherited": attempt.inherited,
        "usage": usage and _counts(usage),
        "cacheMiss": attempt.cache_miss and _masked(attempt.cache_miss),
        "cacheReported": usage is not None and usage.cache_read_tokens is not None,
        "reasoningTokens": usage and usage.reasoning_tokens,
        "seq": attempt.gauge.seq,
        "contextTokens": attempt.gauge.tokens,
        "promptTokens": attempt.prompt,
        "growthTokens": attempt.growth,
        "added": [node.seq for node in attempt.added],
        "provider": attempt.provider,
        "model": attempt.model,
        "startedAt": attempt.started,
        "durationMs": attempt.duration_ms,
        "firstTokenMs": attempt.first_token_ms,
        "failure": attempt.failure and _masked(attempt.failure),
        "backoffMs": attempt.backoff_ms,
    }


def _priced_attempt(attempt: Attempt) -> Json:
    return {**_attempt(attempt), "costUsd": usd(core.price_of(attempt))}


def _turn(turn: Turn) -> Json:
    usage = turn.usage
    return {
        "turn": turn.turn,
        "asked": turn.asked and log_text(turn.asked.label),
        "reason": turn.reason,
        "inherited": turn.inherited,
        "startedAt": turn.started,
        "durationMs": turn.duration_ms,
        "steps": turn.steps,
        "retries": turn.retries,
        "routes": [{"provider": provider, "model": model} for provider, model in turn.routes],
        "exact": turn.exact,
        "usage": usage
        and {
            "uncachedInputTokens": usage.uncached_input_tokens,
            "outputTokens": usage.output_tokens,
            "cacheReadTokens": usage.cache_read_tokens,
            "cacheWriteTokens": usage.cache_write_tokens,
            "reasoningTokens": usage.reasoning_tokens,
            "totalTokens": usage.total_tokens,
        },
    }


def _moment(moment: Moment, snapshot: Snapshot) -> Json:
    event: Json = {
        "kind": moment.kind,
        "seq": moment.seq,
        "time": moment.time,
        "attempt": moment.attempt,
        "inherited": moment.inherited,
        "detail": log_text(moment.detail),
    }
    if moment.trigger is not None:
        bought = core.round_of(moment, snapshot)
        event |= {
            "trigger": moment.trigger,
            "count": moment.count,
            "beforeTokens": moment.before,
            "afterTokens": moment.after,
            "afterMeasured": moment.measured,
            "gaugeTokens": moment.gauge,
            "freedTokens": bought.freed,
            "billedAgainTokens": bought.billed_again,
            "stepsGained": bought.steps_gained,
            "ongoing": bought.ongoing,
        }
    return event


def _contents(snapshot: Snapshot) -> Json:
    contents = Contents().show(snapshot.nodes, snapshot.gauge)
    carried = core.Carried(snapshot.attempts, snapshot.gauge.seq)
    groups = [
        {
            "group": log_text(group.name),
            "kind": group.kind,
            "tokens": group.tokens,
            "items": [
                {
                    "seq": part.place.seq,
                    "label": log_text(part.label),
                    "tokens": part.tokens,
                    "estimatedTokens": part.estimated_tokens,
                    "basis": part.basis,
                    "requests": carried(part),
                }
                for part in group.parts
            ],
        }
        for group in contents.groups
    ]
    repeats = [
        {"label": log_text(label), "count": count, "tokens": tokens}
        for label, count, tokens in contents.repeats()
    ]
    return {"contents": groups, "repeats": repeats}


def _child(child: core.Child) -> Json:
    snapshot = child.snapshot
    return {
        "id": snapshot.session.id,
        "parent": snapshot.session.parent,
        "title": log_text(child.title),
        "path": path_text(child.source),
        "state": snapshot.activity.state,
        "totalTokens": snapshot.gauge.tokens,
        "billed": _counts(snapshot.billed.own),
    }


def _problems(snapshot: Snapshot, relatives: Relatives) -> list[Json]:
    problems = list(snapshot.problems)
    for child in relatives.children:
        problems += [
            *child.snapshot.problems,
            *([core.Problem(child.error, child.source)] if child.error else []),
        ]
    return [
        {
            "cause": log_text(one.cause),
            "path": one.source and path_text(one.source),
            "line": one.line,
            "offset": one.offset,
        }
        for one in problems
    ]


def _add_costs(document: Json, snapshot: Snapshot, relatives: Relatives) -> None:
    def total(cost: Cost) -> Json:
        return {"usd": usd(cost.priced), "unpricedAttempts": cost.unpriced}

    costs = [core.cost_of([attempt]) for attempt in snapshot.attempts]
    for row, turn in zip(document["turns"], snapshot.turns, strict=True):
        row["cost"] = total(sum(costs[turn.attempts.start : turn.attempts.stop], Cost()))
    children = core.cost_of(relatives.attempts(snapshot))
    own = sum(costs, Cost())
    document["cost"] = {"basis": "list price", "own": total(own), "children": total(children)}
    document["billedInFull"] &= snapshot.priced_in_full(own.priced)
