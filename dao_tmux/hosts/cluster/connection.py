"""The one place that talks to Dask from the coordinator."""

import asyncio
import atexit
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dao_core.errors import DaoError, HostError, UsageError
from dao_core.settings.schema import ClusterConfig
from dao_tmux.hosts.cluster import scheduler_side
from dao_tmux.hosts.hub_address import HUB_IS_DOWN, START_HUB, cluster_of, uses_hub
from dao_tmux.system.extras import CLUSTER_MODULES, require_extra

TIMEOUTS = (TimeoutError, asyncio.TimeoutError)  # Two classes before Python 3.11.
_PATIENCE_S = 10
_SCHEDULER_S = 30
_LOOPBACK = "127.0.0.1"


class MachineAway(HostError):
    """A machine has left the cluster, or is silent. It may come back."""


class SchedulerLost(HostError):
    """The turns go on without it, and `resume` is what collects them."""

    def __init__(self, text: str, resume: str = "the same command") -> None:
        super().__init__(text, resume)
        self.text, self._resume = text, resume

    def __str__(self) -> str:
        return f"{self.text}, and run {self._resume}."


class Connection:
    def __init__(self, root: Path, settings: ClusterConfig, slots: int) -> None:
        self._root = root
        self._settings = cluster_of(root, settings) or settings
        self._uses_hub = uses_hub(root, settings)
        self._slots = slots
        self._resources = ExitStack()

    @cached_property
    def client(self) -> Any:
        # On loopback, turns would run with other logins, and begun ones be paid for again.
        if self._uses_hub and not self._settings.address:
            raise HostError(
                f"{HUB_IS_DOWN}, and run the same command. Or use this machine, with --host tmux."
            )
        require_extra("cluster", *CLUSTER_MODULES)
        from distributed import Client

        # Dask reports to the terminal what we report better, and a library must be silent.
        for handler in logging.getLogger("distributed").handlers:
            handler.setLevel(logging.CRITICAL)
        if address := self._settings.address:
            _refuse_malformed(address)
        atexit.register(self.close)
        try:
            client = Client(
                address or self._local_cluster(),
                security=self._security() if address else None,
                timeout=_PATIENCE_S,
                set_as_default=False,
            )
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            if self._uses_hub:
                raise self.lost(error) from error
            raise HostError(
                f"Cannot reach the Dask scheduler at {address or 'loopback'} ({error}). "
                "Check that it runs, and cluster.address and cluster.tls."
            ) from error
        self._resources.callback(client.close, timeout=2)
        return client

    def close(self) -> None:
        atexit.unregister(self.close)
        vars(self).pop("client", None)
        with suppress(OSError, *TIMEOUTS):  # The scheduler is gone already.
            self._resources.close()

    @property
    def is_own(self) -> bool:
        """Whether the cluster is started on loopback for this process alone."""
        return not (self._settings.address or self._uses_hub)

    @property
    def no_worker(self) -> str:
        """What to say when no worker answers."""
        if self._uses_hub:
            return (
                "None of this project's machines is connected. Wait until `dao machines list` "
                "shows one, or use this machine, with --host tmux."
            )
        return "The cluster has no worker. Start one: dask worker ADDRESS."

    @property
    def is_open(self) -> bool:
        return "client" in vars(self)

    @property
    def is_lost(self) -> bool:
        return self.is_open and self.client.status != "running"

    @contextmanager
    def calling(self) -> Iterator[Any]:
        """The client. Whatever goes wrong with the scheduler becomes one clear error."""
        client = self.client
        if self.is_lost:
            raise self.lost()
        try:
            yield client
        except DaoError:
            raise
        except ImportError as error:
            raise UsageError(
                "The Dask scheduler lacks this version of dao. Install it there too."
            ) from error
        except Exception as error:  # Dask has no base class for its own.
            raise self.lost(error) from error

    def lost(self, cause: BaseException | None = None) -> SchedulerLost:
        what = f"The Dask scheduler at {self._settings.address or 'loopback'}"
        remedy = "Start it and its workers again"
        if self._uses_hub:
            what, remedy = "The hub of this project's machines", START_HUB
        why = f" ({cause})" if cause and str(cause) else ""
        return SchedulerLost(f"{what} was lost{why}. Every finished turn is kept. {remedy}")

    def on_scheduler(self, function: Callable[..., Any], *arguments: Any) -> Any:
        async def ask() -> Any:
            return await client.run_on_scheduler(function, *arguments)

        with self.calling() as client:
            return client.sync(ask, callback_timeout=_SCHEDULER_S)

    def machines(self) -> dict[str, str]:
        """The address of each worker that has been heard from lately, by its name."""
        return dict(self.on_scheduler(scheduler_side.dao_names))

    def on_machine(
        self, name: str, function: Callable[..., Any], *arguments: Any, patience_s: float = 60
    ) -> Any:
        """One worker's answer. What the function raises there is raised here."""
        address = self.machines().get(name)
        only = {address} if address else set()
        answers = self.on_workers(function, *arguments, patience_s=patience_s, only=only)
        if not answers or isinstance(answer := answers.popitem()[1], OSError):
            raise MachineAway(f"The machine {name} does not answer. See `dao machines list`.")
        if isinstance(answer, DaoError):
            raise answer
        if isinstance(answer, Exception):
            raise HostError(f"On {name}: {answer!r}. Install this version of dao there.")
        return answer

    async def on_address(
        self, address: str, function: Callable[..., Any], *arguments: Any, patience_s: float
    ) -> Any:
        """For calls that are many and cannot wait: it looks no worker up and holds no thread.

        `address` is from `machines`. An error that the function returns is an answer like any.
        """

        async def ask() -> Any:
            return (await client.run(function, *arguments, workers=[address]))[address]

        away = MachineAway(f"The machine at {address} does not answer. See `dao machines list`.")
        if not self.is_open or self.is_lost:
            raise away
        client = self.client
        call = asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(ask(), client.loop.asyncio_loop)
        )
        try:
            return await asyncio.wait_for(call, patience_s)
        except (ImportError, AttributeError) as error:
            raise HostError("Install this version of dao on that machine.") from error
        except Exception as error:  # Dask has no base class for its own.
            raise away from error

    def on_workers(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        patience_s: float = 60,
        only: Collection[str] | None = None,
    ) -> dict[str, Any]:
        """Each worker's answer, by address. One that fails, such as for want of dao, gives that.

        One that is frozen or cut off is left out. The others may then be asked twice.
        """

        async def heard() -> set[str]:
            liveness = await client.run_on_scheduler(scheduler_side.dao_liveness)
            return {
                at for at, is_heard in liveness.items() if is_heard and (only is None or at in only)
            }

        async def ask() -> Any:
            while asked := await heard():
                call = asyncio.ensure_future(
                    client.run(function, *arguments, workers=list(asked), on_error="return")
                )
                try:
                    while True:
                        if (await asyncio.wait([call], timeout=1))[0]:
                            return call.result()
                        if asked - await heard():
                            break
                finally:
                    call.cancel()
            return {}

        with self.calling() as client:
            try:
                return dict(client.sync(ask, callback_timeout=patience_s))
            except TIMEOUTS as error:
                raise HostError(
                    f"The cluster has not answered for {patience_s:g} s. "
                    "Restart its scheduler and workers, and run the same command."
                ) from error

    def _security(self) -> Any:
        from distributed import Security

        tls = self._settings.tls
        given = {"caFile": tls.ca_file, "cert": tls.cert, "key": tls.key}
        paths = {key: self._root / Path(name).expanduser() for key, name in given.items() if name}
        if not paths:
            return None  # Dask's own configuration may still name them.
        if missing := [key for key, path in paths.items() if not path.is_file()]:
            raise UsageError(*(f"cluster.tls.{key}: no such file. Correct it." for key in missing))
        files = {key: str(path) for key, path in paths.items()}
        return Security(
            tls_ca_file=files.get("caFile"),
            tls_client_cert=files.get("cert"),
            tls_client_key=files.get("key"),
            require_encryption=True,
        )

    def _local_cluster(self) -> Any:
        """In this process, so that it cannot outlive it. Its turns can, and are adopted."""
        from distributed import LocalCluster

        http = f"{_LOOPBACK}:0"
        cluster = LocalCluster(
            n_workers=1,
            threads_per_worker=self._slots,
            processes=False,
            security=True,  # A key made for this run: loopback is open to every user.
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": http},
            local_directory=self._resources.enter_context(TemporaryDirectory(prefix="dao-dask-")),
            silence_logs=logging.CRITICAL,
            memory_limit=None,
        )
        self._resources.callback(cluster.close)
        return cluster


def _refuse_malformed(address: str) -> None:
    from distributed.comm import get_address_host_port

    with suppress(ValueError):
        host, port = get_address_host_port(address)
        if host and 0 < port < 2**16:
            return
    raise UsageError(
        f'"{address}" is no address of a Dask scheduler. '
        "Give --address or cluster.address as tcp://HOST:PORT, or tls://HOST:PORT."
    )
