"""Attachments are priced as what the model is sent in their place, which depends on the route."""

from msgspec.structs import replace

from ..model.items import Header, Node
from ..model.rules import Rules


def priced(node: Node, header: Header | None, rules: Rules) -> Node:
    """The node with its `tokens` as the header's route would have them."""
    if not node.attachments:
        return node
    image_price, routes = None, rules.image_routes
    if header and header.provider:
        image_price = routes.get((header.provider, header.model)) or routes.get((header.provider, None))
    attachments = []
    for one in node.attachments:
        price = rules.file_price if one.kind == "file" else image_price
        attachments.append(replace(one, surcharge=price(one) - one.estimate if price else 0))
    tokens = node.heuristic_tokens + sum(one.surcharge for one in attachments)
    return replace(node, tokens=tokens, attachments=tuple(attachments))
