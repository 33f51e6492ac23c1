"""Prints the results of a Parsl workflow, and the states that its provider finds for blocks that end in each way."""
import os
import time

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SimpleLauncher
from parsl.providers import SlurmProvider


def provider():
    return SlurmProvider(launcher=SimpleLauncher(), exclusive=False, cmd_timeout=60)


@parsl.python_app
def divide(number, by):
    return number // by


blocks = provider()
blocks.script_dir = os.getcwd()
ids = {outcome: blocks.submit("sh act " + outcome, 1) for outcome in ["completes", "fails", "requeued", "cancelled"]}

executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider())
with parsl.load(parsl.Config(executors=[executor], strategy_period=1)):
    print("chain:", divide(divide(100, 5), 2).result())
    print("failure:", type(divide(1, 0).exception()).__name__)

# Parsl calls a job completed if it is missing from an answer, even one that had failed, so the first end counts.
ends = {}
while len(ends) < len(ids):
    time.sleep(1)
    for outcome, status in zip(ids, blocks.status(list(ids.values()))):
        if status.terminal:
            ends.setdefault(outcome, status.state.name)
for outcome in ids:
    print(outcome, ends[outcome], sep=": ")
