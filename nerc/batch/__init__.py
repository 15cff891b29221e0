"""Tag any amount of input in shards: in order, in flat memory, and from where a killed job stopped."""

from nerc.batch.job import TagJob
from nerc.batch.running import Summary, run_job

__all__ = ["Summary", "TagJob", "run_job"]
