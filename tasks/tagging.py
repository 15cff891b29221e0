"""The tasks of batch tagging. A shard travels as a file in the workspace."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc.batch.shards import do_work


@task(name="tag shard", cache_policy=NO_CACHE, persist_result=False)
def tag_shard(shard: Path, result: Path) -> None:
    do_work(shard.read_bytes(), result)
