from typing import Any

import pydantic_core


def to_json(value: Any) -> bytes:
    """JSON as the API and exports write it: UTF-8, with times in ISO 8601."""
    return pydantic_core.to_json(value)
