"""`link` and `dedupe` on Spark: the model of `textsim.linkage`, run on shards of the records.

    api         checks the arguments
    pipeline    runs the steps below. Tables that fit one task are matched there, as on one machine
    tables      both tables as one frame of rows, and the choice of fields from a sample of them
    records     cleans rows into records, and rebuilds the model's arrays from any shard of those
    census      counts every value, word and feature over all records
    candidates  records meet through their rarest features, and each keeps its nearest
    sample      brings some whole neighbourhoods to the driver, which learns the weights from them
    scoring     scores every candidate, and obeys `decisions`
    components  finds the records that matches connect
    results     gives each shard whole components, and makes the result's rows there

`shards` has what they share. A shard is chosen by a hash of the content, so no step depends on how the input
is partitioned. The driver holds two samples and the commonest frequencies, each of a fixed size.
"""

from textsim.spark.linkage.api import dedupe, link, link_frames

__all__ = ["dedupe", "link", "link_frames"]
