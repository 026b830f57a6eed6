"""One strict settings model. A recipe is a set of values for it, so an ablation is one change."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from askance.errors import UserError
from askance.options import expanded

CheckName = Literal["form", "premises", "answer", "views", "blind", "harder", "overlap", "review"]


def _base_url(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.username or parts.password or parts.query:
        raise ValueError("it may hold no password or query; put the key in the environment")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must look like http://localhost:8000/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z\d_]*", text):
        raise ValueError("it is the name of an environment variable, in capitals, and not the key")
    return text


def _listed(value: object) -> object:
    return (value,) if isinstance(value, str) else value


Variable = Annotated[str, AfterValidator(_variable)]
Address = Annotated[str, AfterValidator(_base_url)]
Concurrency = Annotated[int, Field(ge=1, le=1024)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(strict=False)]
ImageTokens = Annotated[int, Field(ge=16, le=16384)]


class Training(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    seed: int = 0
    formats: Literal["both", "asking", "answering"] = "both"
    tuning: Literal["lora", "full"] = "lora"
    lora_rank: PositiveInt = 16
    """16 is the most that vLLM serves by default."""
    epochs: PositiveInt = 1
    learning_rate: PositiveFloat = 2e-4
    batch_size: PositiveInt = 8
    """Examples in one update. With both formats, a pair gives two."""
    weighting: Literal["examples", "tokens"] = "examples"
    """What counts equally in the loss. By tokens, a question outweighs an answer several times."""
    warmup: Annotated[float, Field(ge=0, le=1)] = 0.1


class Role(BaseModel):
    """Another model for one stage."""

    model_config = Training.model_config

    model: str | None = None
    server: Address | None = None
    api_key_env: Variable | None = None
    """No key is sent to another server unless one is named for it."""
    concurrency: Concurrency = 128
    max_image_tokens: ImageTokens | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.model or self.server):
            raise ValueError("a role needs a model or a server")
        return self


class Settings(Training):
    """The defaults are the grounded recipe."""

    model: str | None = None
    max_image_tokens: ImageTokens | None = None
    roles: dict[
        Literal["proposer", "rewriter", "answerer", "checker", "judge", "teacher"], Role
    ] = {}

    server: Address | None = None
    api_key_env: Variable = "OPENAI_API_KEY"
    concurrency: Concurrency = 128
    """Requests in flight to one server."""
    probe: bool = True
    weights: str | None = None
    """The served model's weights, to train from."""
    take_turns: bool = False
    """Put the server to sleep while training, because they share a GPU."""
    ray: str | None = None
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    processes: Annotated[int, Field(ge=1, le=64)] = 1
    """That share each training update, one to a GPU."""

    recipe: Literal["grounded", "paper"] = "grounded"
    prompts: str | None = None
    """A folder of text files that replace the built-in prompts of the same names."""

    limit: PositiveInt | None = None
    image_root: str | None = None
    """Where a table's relative paths start, if not beside it."""
    held_out: Annotated[float, Field(ge=0, lt=1)] = 0.1
    split: Literal["scene", "subfolder"] = "scene"
    without_missing: bool = False
    """Whether a run may go on when images that it has rows for are gone."""
    benchmark: str | None = None
    focus: Annotated[str, Field(max_length=500)] | None = None
    examples: str | None = None
    boxes: str | None = None
    complete: Names = ()
    """The classes whose every instance has a box."""
    names: Annotated[Names, Field(max_length=100)] = ()
    pairs: PositiveInt | None = None
    per_image: Annotated[int, Field(ge=1, le=200)] = 6
    tries: Annotated[int, Field(ge=1, le=50)] = 3
    """Proposals for each place in an image's quota before it is given up."""
    temperature: PositiveFloat = 0.9
    grounding: Literal["measured", "stated"] = "measured"
    """Whether facts and answers come from probes of the image or from the model's word."""
    rewrite: bool = True
    filter: bool = True
    checks: Annotated[tuple[CheckName, ...], Field(strict=False)] = (
        "form",
        "premises",
        "answer",
        "views",
        "blind",
        "harder",
    )

    collages: Annotated[int, Field(ge=0, le=20_000)] | None = None
    """For each round's drills. By default two for each photo, up to 300."""
    gate: bool = True
    """Whether a round found worse is set aside. It is reported either way."""

    embedder: str | None = None
    """Measures diversity. By default the largest that fits."""
    runs: Annotated[int, Field(ge=1, le=100)] = 1
    """Of a benchmark, to be averaged."""

    def training(self) -> Training:
        return Training(**self.model_dump(include=set(Training.model_fields)))


RECIPES: dict[str, dict[str, Any]] = {
    "grounded": {},
    "paper": {
        "grounding": "stated",
        "checks": ("overlap", "review"),
        "pairs": 10_000,
        "per_image": 5,
        "tries": 2,
        "learning_rate": 2e-5,
        "batch_size": 2,
        "weighting": "tokens",
        "gate": False,
    },
}
_PATHS = (
    "prompts",
    "model",
    "weights",
    "embedder",
    "benchmark",
    "examples",
    "boxes",
    "image_root",
    "judge",
    "teacher",
)
FULL_TUNING_RATE = 2e-5
"""An adapter's rate would wreck the weights themselves."""


def resolve(options: Mapping[str, Any]) -> Settings:
    """The recipe's values, overridden by the config file's, overridden by the options."""
    given = {key: value for key, value in options.items() if value is not None}
    if config := given.pop("config", None):
        given = _read_config(Path(expanded(config))) | given
    given = {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
    given |= {key: expanded(given[key]) for key in _PATHS if isinstance(given.get(key), str)}
    for role in ("judge", "teacher"):
        _name_role(role, given)
    if given.get("tuning") == "full":
        given.setdefault("learning_rate", FULL_TUNING_RATE)
    try:
        settings = Settings(**RECIPES.get(str(given.get("recipe")), {}) | given)
    except ValidationError as error:
        raise UserError(" ".join(map(_explain, error.errors()))) from None
    usable = RECIPES["paper"]["checks"] if settings.grounding == "stated" else Settings().checks
    if foreign := set(settings.checks) - set(usable):
        raise UserError(f"This recipe has no check {min(foreign)!r}. It has: {', '.join(usable)}.")
    if settings.complete and not settings.boxes:
        raise UserError("--complete needs --boxes.")
    if settings.grounding == "stated" and (settings.boxes or settings.names):
        raise UserError("--boxes and --names need the grounded recipe.")
    return settings


def _name_role(role: str, given: dict[str, Any]) -> None:
    """Turn `--judge` and `--judge-server` into the table that a config file would have."""
    model, server = given.pop(role, None), given.pop(f"{role}_server", None)
    if not server and str(model).startswith(("http://", "https://")):
        model, server = None, model
    if (model or server) and isinstance(roles := given.setdefault("roles", {}), dict):
        variable = f"{role.upper()}_API_KEY"
        own_key = server and (server != given.get("server") or variable in os.environ)
        roles[role] = {
            "model": model,
            "server": server,
            "api_key_env": variable if own_key else None,
        }


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as UTF-8 TOML: {error}") from None
    roles = values.get("roles")
    for table in (values, *(roles.values() if isinstance(roles, dict) else ())):
        for key in _PATHS if isinstance(table, dict) else ():
            served = ("server" if key == "model" else f"{key}_server") in table
            if isinstance(table.get(key), str) and not served:
                named = path.parent / expanded(table[key])
                table[key] = str(named.resolve()) if named.exists() else table[key]
    return values


def _explain(error: Any) -> str:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        known = (Role if error["loc"][1:] else Settings).model_fields
        nearest = difflib.get_close_matches(error["loc"][-1], known, n=1, cutoff=0)
        return f"There is no setting {key!r}. Did you mean {nearest[0]!r}?"
    if error["type"] == "value_error":  # Not quoted, since an address may hold a password.
        return f"The setting {key} cannot be used: {error['ctx']['error']}."
    return f"The setting {key} is {error['input']!r}: {error['msg'].lower()}."
