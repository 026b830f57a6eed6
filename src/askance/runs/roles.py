"""From settings to models: the one that `--model` names, and any that take over a role."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askance.engines.cache import Cached, ReplyCache, passing_cache
from askance.engines.concurrency import run_one
from askance.engines.hosts import BENCHMARK_IMAGE_TOKENS, DEFAULT_IMAGE_TOKENS, Host, Roles
from askance.engines.server.served import Adapter, Served, switch
from askance.errors import UserError
from askance.progress import say
from askance.recipes.recipe import recipe_of
from askance.runs.store import Store
from askance.settings import Role, Settings
from askance.workers.base import Here, Workers
from askance.workers.cluster import OnRay, import_ray

if TYPE_CHECKING:
    from askance.engines.embedded.local import Local
    from askance.engines.server.connection import Connection

STAGES = tuple(field.name for field in fields(Roles))


def _local(name: str | None, max_image_tokens: int | None) -> "Local":
    from askance.engines.embedded.local import Local  # torch, which a server's user never needs

    return Local(name, max_image_tokens)


class RoleHosts:
    """Each model is located or contacted when it is first named, and loaded later still."""

    def __init__(self, settings: Settings, trains: bool = False) -> None:
        self._settings = settings
        self.trains = trains
        self._connections: dict[str, Connection] = {}
        self._hosts: dict[Role, Host] = {}
        self.memory: ReplyCache | None = None
        """Of the replies in this process, if they are to be shared."""
        if settings.ray:
            import_ray(settings.ray)
        needs = {"weights": "server", "take_turns": "server", "workers": "ray"}
        if settings.take_turns and settings.tuning == "full":
            raise UserError("--take-turns needs --tuning lora: a server can load only an adapter.")
        for setting, needed in needs.items():
            if getattr(settings, setting) and not getattr(settings, needed):
                raise UserError(f"--{setting.replace('_', '-')} needs --{needed}.")

    @cached_property
    def local(self) -> "Local":
        """The base model's weights."""
        settings = self._settings
        if not settings.server:
            return _local(settings.model, settings.max_image_tokens)
        if settings.weights:
            return _local(settings.weights, settings.max_image_tokens)
        if settings.model and (settings.model.count("/") == 1 or Path(settings.model).is_dir()):
            try:
                return _local(settings.model, settings.max_image_tokens)
            except UserError as error:
                say(str(error))
        raise UserError(
            "Training needs the weights of the served model. Give its hub id as --model, or "
            "their folder or hub id as --weights. `ask` trains nothing."
        )

    @cached_property
    def base(self) -> Host:
        settings = self._settings
        if not settings.server:
            return self.local
        if not self.trains:
            return self._open(self._main(settings.model))
        local, connection = self.local, self._connection(self._main(settings.model))
        if settings.take_turns:  # A run that was killed while training left it asleep.
            run_one(lambda: switch(connection, "/wake_up"))
        budget = local.max_image_tokens, local.pixels
        served = Served(connection, settings.model, settings.probe, *budget)
        served.budget_from = None if settings.max_image_tokens else local
        self._hosts[self._main(settings.model)] = served
        return served

    def role(self, name: str) -> Host:
        named: dict[str, Role] = {str(key): role for key, role in self._settings.roles.items()}
        host = self._open(named[name]) if name in named else self.base
        if name == "checker" and recipe_of(self._settings).self_test and isinstance(host, Served):
            host.need_probabilities()
        return host

    def stages(self) -> Roles[Host]:
        return Roles(*map(self.role, STAGES))

    @property
    def teacher(self) -> Host:
        return self.role("teacher" if "teacher" in self._settings.roles else "judge")

    def referee(self, contenders: Sequence[Host]) -> Host:
        """Who checks everyone's raw questions: the named checker, or else the first model."""
        if role := self._settings.roles.get("checker"):
            return self._open(role)
        return contenders[0] if contenders else self.base

    def contenders(self, models: Sequence[str | None], public: bool = False) -> list[Host]:
        """Models to compare, all at one pixel budget. `public` is for a published benchmark."""
        named = self._settings.max_image_tokens
        if self._settings.server:
            served = [self._open(self._main(model)) for model in models]
            for host in served:
                if public and not named and isinstance(host, Served):
                    host.set_budget(BENCHMARK_IMAGE_TOKENS)
            return served
        found = [_local(model, named) for model in models]
        if found and not named:
            tokens = _shared_budget(found, public)
            for local in found:
                if local.max_image_tokens != tokens:
                    local.set_budget(tokens)
        hosts: list[Host] = []
        for local in found:  # An adapter shares the weights and the vision cache of its base.
            base = local.source.base and local.source.base.identity, local.max_image_tokens
            shared = [other for other in found if (other.identity, other.max_image_tokens) == base]
            by_path = shared and Path(local.name).is_absolute()  # Workers fetch a hub id anew.
            hosts.append(shared[0].tuned(local.source.folder) if by_path else local)
        return hosts

    def proposer(self, folder: Path) -> Host:
        """A round's model: in the server if it works there, and otherwise in this process."""
        tuned = self.local.tuned(folder)
        if not isinstance(self.base, Served):
            return tuned
        adapter = Adapter(self.base, folder, tuned.identity)
        lora = self._settings.tuning == "lora"
        if why := run_one(adapter.load) if lora else "it is no adapter":
            if self._settings.take_turns:
                raise UserError(
                    f"The server cannot run {folder} ({why}), and leaves no room for it here. "
                    "Start vLLM with --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1."
                )
            say(f"The server cannot run {folder} ({why}), so it proposes from here.", "yellow")
            return tuned
        say(f"The server has loaded {folder}, and its replies differ from the base model's.")
        return adapter

    @contextmanager
    def training(self) -> Iterator[None]:
        """While the GPU is this process's."""
        for connection in self._connections.values():
            connection.outages += 1  # A restart in this time would go unseen.
        if not (self._settings.take_turns and isinstance(self.base, Served)):
            yield
            return
        with self.base.asleep():
            try:
                yield
            finally:
                self.local.unload()

    @contextmanager
    def caching(self, folder: Path) -> Iterator[None]:
        """Not with a server, whose slots would stand empty while this process kept notes."""
        settings = self._settings
        served = settings.server or any(role.server for role in settings.roles.values())
        if self.memory or served or settings.ray:
            yield
            return
        try:
            with passing_cache(folder) as self.memory:
                yield
        finally:
            self.memory = None

    def workers(self, hosts: Roles[Host]) -> AbstractContextManager[Workers]:
        if not self._settings.ray:
            memory = self.memory
            return Here(hosts.map(lambda host: Cached(host, memory)) if memory else hosts)
        if "local" in self.__dict__:
            self.local.unload()  # A worker may be given this GPU.
        return OnRay(hosts, self._settings.ray, self._settings.workers)

    def _main(self, model: str | None) -> Role:
        return Role(model=model, server=self._settings.server)

    def _open(self, role: Role) -> Host:
        if role not in self._hosts:
            tokens = role.max_image_tokens or self._settings.max_image_tokens
            self._hosts[role] = (
                Served(self._connection(role), role.model, self._settings.probe, tokens)
                if role.server
                else _local(role.model, tokens)
            )
        return self._hosts[role]

    def _connection(self, role: Role) -> "Connection":
        from askance.engines.server.connection import Connection

        assert role.server
        source = self._settings if role.server == self._settings.server else role
        fresh = Connection(role.server, role.api_key_env or source.api_key_env, source.concurrency)
        return self._connections.setdefault(f"{role.server} {role.api_key_env}", fresh)


def _shared_budget(models: Sequence["Local"], public: bool) -> int:
    """The largest of several, so that no model is shown less than it is used to. But a benchmark's
    usual budget is the most that a model takes, so of those it is the smallest."""
    if trained := {tokens for local in models if (tokens := local.source.max_image_tokens)}:
        budgets, choose, whose = trained, max, "were trained at"
    elif public:
        budgets, choose, whose = {m.benchmark_tokens for m in models}, min, "are usually scored at"
    else:
        budgets, choose, whose = {m.max_image_tokens for m in models}, max, "default to"
    if len(budgets) > 1:
        say(
            f"The models {whose} {' and '.join(map(str, sorted(budgets)))} tokens an image. All "
            f"are compared at {choose(budgets)}; --max-image-tokens sets another budget.",
            "yellow",
        )
    return choose(budgets)


def keep_budget(host: Host, earlier: int | None) -> None:
    """`ask` has no weights beside a server, and so takes the general default. An `evolve` that goes
    on from it keeps that, in training too, whatever the weights' own default is."""
    if not (isinstance(host, Served) and (local := host.budget_from)):
        return
    host.budget_from = None
    if earlier == DEFAULT_IMAGE_TOKENS != host.max_image_tokens:
        say(f"The run was begun at {earlier} tokens an image, and training keeps to that.")
        local.set_budget(earlier)
        host.set_budget(local.max_image_tokens, local.pixels)
        host.sign_at(local.max_image_tokens)


def _weights(host: Host | None) -> Any:
    return getattr(host, "base", host)


def release(host: Host) -> None:
    """Free a local model's memory. It is loaded again if it is needed."""
    if hasattr(weights := _weights(host), "unload"):
        weights.unload()


def in_turn(hosts: Sequence[Host], then: Host | None = None) -> Iterator[Host]:
    """Each is let go before the next is loaded, unless they share their weights."""
    for host, following in zip(hosts, [*hosts[1:], then], strict=False):
        yield host
        if _weights(host) is not _weights(following):
            release(host)


def recognise(host: Host, store: Store) -> None:
    """A served model has its identity only against those that this folder has seen."""
    if isinstance(host, Served) and not host.identity:
        known = store.note("served") or {}
        own = known.setdefault(host.name, {})
        host.recognise(own)
        store.set_note("served", known)
