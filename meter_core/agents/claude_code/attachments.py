"""What the client attaches to the conversation by itself: memory files, skills, reminders and the like."""

from .records import Attachment

_HOOKS_THAT_SPEAK = (
    "SessionStart",
    "UserPromptSubmit",
)  # The output of the others is only shown to the user.


def likely_text(about: Attachment) -> str:
    """Old versions do not log the text that was sent, but log the content that it was made from."""
    if about.type == "hook_success" and about.hook_event not in _HOOKS_THAT_SPEAK:
        return ""
    return _innermost(
        about.content or about.added_blocks or about.added_lines or about.snippet or about.prompt
    )


def _innermost(content: object) -> str:
    if isinstance(content, dict):
        return _innermost(content.get("file") or content.get("content") or content.get("text"))
    if isinstance(content, list):
        return "\n".join(map(_innermost, content))
    return content if isinstance(content, str) else ""
