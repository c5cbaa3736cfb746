"""What OpenAI and Anthropic answer with a 400. Each function gives the complaint, or None."""

import json

_OPENAI_FIELDS = {
    *("model", "messages", "response_format", "max_tokens", "max_completion_tokens"),
    *("temperature", "reasoning_effort", "prompt_cache_key", "stream"),
}
_ANTHROPIC_FIELDS = {
    *("model", "messages", "system", "max_tokens", "temperature", "thinking"),
    *("output_format", "output_config", "tools", "tool_choice"),
}
_EFFORTS = {
    "gpt-5.4-mini": ("none", "low", "medium", "high"),
    "gpt-6-astra": ("low", "medium", "high"),
}


def openai_complaint(body):
    """Models that are not called gpt stand for a local server, which takes anything."""
    model, effort = body["model"], body.get("reasoning_effort")
    if not model.startswith("gpt-"):
        return None
    if unknown := body.keys() - _OPENAI_FIELDS:
        return f"Unrecognized request argument supplied: {min(unknown)}"
    if '"cache_control"' in json.dumps(body["messages"]):
        return "Unknown parameter: 'messages[0].cache_control'."
    if effort and effort not in _EFFORTS.get(model, ()):
        return f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
    if model in _EFFORTS and "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens' is not supported with this model."
    if effort not in (None, "none") and body.get("temperature", 1) != 1:
        return "Unsupported value: 'temperature' does not support that with this model."
    schema = (body.get("response_format") or {}).get("json_schema", {}).get("schema", {})
    if any(_is_loose(part) for part in _parts(schema)):
        return "Invalid schema for response_format: every field must be required, and no other."
    return None


def anthropic_complaint(body):
    thinking = body.get("thinking", {})
    if unknown := body.keys() - _ANTHROPIC_FIELDS:
        return f"{min(unknown)}: Extra inputs are not permitted"
    if not 0 <= body.get("temperature", 1) <= 1:
        return "temperature: range: 0..1"
    if thinking.get("type") in ("enabled", "adaptive") and body.get("temperature", 1) != 1:
        return "`temperature` may only be set to 1 when thinking is enabled."
    if "budget_tokens" in thinking and not 1024 <= thinking["budget_tokens"] < body["max_tokens"]:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."
    for part in _parts(body.get("output_format", {}).get("schema", {})):
        if limits := part.keys() & {"maxLength", "minimum", "maximum", "maxItems"}:
            return f"output_format.schema: '{min(limits)}' is not supported"
        if part.get("type") == "object" and part.get("additionalProperties") is not False:
            return "output_format.schema: 'additionalProperties' must be explicitly set to false"
    return None


def _is_loose(part):
    closed = part.get("additionalProperties") is False
    whole = set(part.get("required", ())) == set(part.get("properties", ()))
    return part.get("type") == "object" and not (closed and whole)


def _parts(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from _parts(inner)
