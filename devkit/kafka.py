"""A real Apache Kafka cluster on loopback ports."""

import base64
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from devkit.maven import classpath
from devkit.ports import HOST, free_port
from devkit.processes import Process, Server, call

POM = Path(__file__).parent / "broker" / "pom.xml"
READY = "Kafka Server started"
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class Kafka(Server):
    """`brokers` nodes, numbered from 0, each a broker and a controller.

    `listeners` maps the names of extra listeners to their security protocols, such as `{"SECURE": "SASL_SSL"}`;
    `address(name)` says where they are. `properties` override the server's. `format_options` go to the storage tool
    (`--add-scram ...`). `optimised` turns on the JVM's optimising compiler, which benchmarks want and tests do not.
    """

    def __init__(
        self,
        brokers: int = 1,
        *,
        properties: Mapping[str, object] | None = None,
        listeners: Mapping[str, str] | None = None,
        format_options: Sequence[str] = (),
        heap: str = "1g",
        optimised: bool = False,
    ) -> None:
        self.nodes = range(brokers)
        self._properties = dict(properties or {})
        self._protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self._format_options = format_options
        self._jvm = [f"-Xmx{heap}", *(() if optimised else QUICK_START)]
        self.processes: dict[int, Process] = {}

    def _set_up(self) -> None:
        self._java = ["java", *self._jvm, "-cp", classpath(POM)]
        self._ports = {listener: [free_port() for _ in self.nodes] for listener in self._protocols}
        self._format()
        self.start()

    @property
    def brokers(self) -> str:
        """The value for `POSTERITY_BROKERS`."""
        return self.address("PLAINTEXT")

    def address(self, listener: str) -> str:
        return ",".join(f"{HOST}:{port}" for port in self._ports[listener])

    def data_folder(self, node: int) -> Path:
        return self.folder / f"data-{node}"

    def start(self, *nodes: int) -> None:
        """Starts these nodes (default: all) and waits until they serve, which takes a majority of the cluster."""
        starts = {node: self._launch(node) for node in nodes or self.nodes if not self._running(node)}
        for node, earlier in starts.items():
            self._await(node, earlier)

    def stop(self, *nodes: int) -> None:
        """Shuts these nodes (default: all) down in order, handing their partitions over."""
        for node in nodes or list(self.processes):
            self.processes[node].stop()

    def kill(self, *nodes: int) -> None:
        for node in nodes or list(self.processes):
            self.processes[node].kill()

    def _running(self, node: int) -> bool:
        return node in self.processes and self.processes[node].running

    def _launch(self, node: int) -> int:
        """Returns how many times the node's log says that it has started before."""
        earlier = self.processes[node].output.count(READY) if node in self.processes else 0
        command = [*self._java, "kafka.Kafka", self._settings_file(node)]
        self.processes[node] = Process(command, self.folder / f"broker-{node}.log")
        return earlier

    def _await(self, node: int, earlier: int) -> None:
        process = self.processes[node]
        process.wait_until(lambda: process.output.count(READY) > earlier, f"Kafka broker {node}")

    def _settings_file(self, node: int) -> Path:
        return self.folder / f"server-{node}.properties"

    def _format(self) -> None:
        cluster = base64.b32encode(uuid.uuid4().bytes).decode()[:21] + "A"  # 128 bits of base64, never a leading "-"
        for node in self.nodes:
            path = self._settings_file(node)
            path.write_text("".join(f"{key}={value}\n" for key, value in self._settings(node).items()))
            call([*self._java, "kafka.tools.StorageTool", "format", "-t", cluster, "-c", path, *self._format_options])

    def _settings(self, node: int) -> dict[str, object]:
        replicas = min(len(self.nodes), 3)
        in_sync = replicas // 2 + 1
        voters = (f"{voter}@{HOST}:{port}" for voter, port in enumerate(self._ports["CONTROLLER"]))
        return {
            "process.roles": "broker,controller",
            "node.id": node,
            "log.dirs": self.data_folder(node),
            "listeners": ",".join(f"{name}://{HOST}:{ports[node]}" for name, ports in self._ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in self._protocols.items()),
            "inter.broker.listener.name": "PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(voters),
            "default.replication.factor": replicas,
            "min.insync.replicas": in_sync,
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": in_sync,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "auto.create.topics.enable": "false",
            "log.segment.delete.delay.ms": 1000,
            **self._properties,
        }
