"""The graph as plain dask tasks, to inspect or to run on any dask scheduler."""

from typing import TYPE_CHECKING, Any

from partita.pipeline.graph import nesting
from partita.pipeline.graph.nodes import Node
from partita.pipeline.graph.planning import plan
from partita.pipeline.graph.steps import Step

if TYPE_CHECKING:
    from dask.task_spec import Task


def dask_graph(nested: object) -> dict[str, "Task"]:
    """Every task behind the nodes in `nested`, under the nodes' keys. The cache plays no part.

    Parameters
    ----------
    nested
        A node, or lists, tuples, dicts and dataclass instances that hold nodes.

    Examples
    --------
    >>> import dask.threaded
    >>> from partita.pipeline.graph.nodes import source, task
    >>> total = task("sum", sum, source([1, 2, 3]))
    >>> dask.threaded.get(dask_graph(total), total.key)
    6
    """
    from dask.task_spec import Task, TaskRef

    tasks = []

    def is_source(node: Node) -> bool:
        if node.call is None:
            tasks.append(Task(node.key, _entry, {node.key: node.content}, node.key))
        return node.call is None

    for job in plan(nesting.find(nested, Node), is_source):
        keys = [node.key for node in job.inputs]
        tasks.append(Task(job.key, _evaluate, job.step(), keys, *map(TaskRef, keys)))
        if job.call.is_batch:
            tasks += [Task(node.key, _entry, TaskRef(job.key), node.key) for node in job.nodes]
    return {str(task.key): task for task in tasks}


def _entry(values: dict[str, Any], key: str) -> Any:
    return values[key]


def _evaluate(step: Step, keys: list[str], *inputs: Any) -> Any:
    values = step.perform(dict(zip(keys, inputs, strict=True)), tolerate=False).values
    return values[step.keys[0]] if step.items is None else values
