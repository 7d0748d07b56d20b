"""Works backwards from the nodes that are asked for to the jobs that must run, and puts those in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from partita.pipeline.graph import nesting
from partita.pipeline.graph.nodes import Call, Node
from partita.pipeline.graph.steps import Placeholder, Step


@dataclass(frozen=True, eq=False)
class Job:
    """One dask task: a call, and those of its nodes that are missing."""

    call: Call
    nodes: list[Node]

    @property
    def stage(self) -> str:
        return self.nodes[0].stage

    @property
    def keep(self) -> bool:
        return self.nodes[0].keep

    @cached_property
    def key(self) -> str:
        return self.nodes[0].key + ("-batch" if self.call.is_batch else "")

    @cached_property
    def inputs(self) -> list[Node]:
        of_items = nesting.find([node.content for node in self.nodes], Node)
        return list(dict.fromkeys(self.call.inputs + of_items))

    def step(self) -> Step:
        """The call as a worker gets it, with placeholders for the nodes in its arguments."""
        items = [node.content for node in self.nodes] if self.call.is_batch else None
        parts = nesting.replace((self.call.args, self.call.kwargs, items), Node, lambda node: Placeholder(node.key))
        return Step([node.key for node in self.nodes], self.call.function, *parts)


def plan(asked: Sequence[Node], is_available: Callable[[Node], bool]) -> list[Job]:
    """The jobs that compute `asked`, each after its inputs.

    `is_available` is called once for each node that is reached, and says whether its value is at hand.
    """
    missing = _missing(asked, is_available)
    by_call: dict[Call, list[Node]] = defaultdict(list)
    for node in missing.values():
        assert node.call
        by_call[node.call].append(node)
    producers = producers_of(Job(call, sorted(nodes, key=lambda n: n.position)) for call, nodes in by_call.items())
    jobs = _depth_first([producers[node] for node in asked if node in producers], producers, {})
    users: dict[Job, list[Job]] = defaultdict(list)
    for job in jobs:
        for node in job.inputs:
            if node in producers and not node.keep:
                users[producers[node]].append(job)
    return _depth_first(jobs, producers, users)


def producers_of(jobs: Iterable[Job]) -> dict[Node, Job]:
    """The job that computes each node."""
    return {node: job for job in jobs for node in job.nodes}


def _missing(asked: Sequence[Node], is_available: Callable[[Node], bool]) -> dict[str, Node]:
    """The nodes that must be computed, by key: those that `asked` needs, short of the ones that are available."""
    missing: dict[str, Node] = {}
    serials: dict[str, int] = {}
    opened: set[Call] = set()
    stack = list(reversed(asked))
    while stack:
        node = stack.pop()
        if node.key not in serials and (is_available(node) or node.call is None):
            serials[node.key] = -1
        # Of equal nodes the oldest makes the value, or else two batches could wait for each other.
        elif node.call and node.call.serial < serials.get(node.key, node.call.serial + 1):
            missing[node.key], serials[node.key] = node, node.call.serial
            stack += nesting.find(node.content, Node)
            if node.call not in opened:
                opened.add(node.call)
                stack += node.call.inputs
    return missing


def _depth_first(goals: list[Job], producers: Mapping[Node, Job], users: Mapping[Job, list[Job]]) -> list[Job]:
    """The goals in their order, each after what it needs.

    A value that is not kept is likely to be big, so its `users` go before its stage makes the next such one.
    """
    done: dict[Job, None] = {}
    needs: dict[Job, list[Job]] = {}
    last_big: dict[str, Job] = {}
    stack = goals[::-1]
    while stack:
        job = stack[-1]
        if job not in needs:
            needs[job] = [producers[node] for node in reversed(job.inputs) if node in producers]
        while needs[job] and needs[job][-1] in done:
            needs[job].pop()
        if job in done:
            stack.pop()
        elif needs[job]:
            stack.append(needs[job][-1])
        elif job in users and job.stage in last_big:
            stack += reversed(users[last_big.pop(job.stage)])
        else:
            done[job] = None
            if job in users:
                last_big[job.stage] = job
    return list(done)
