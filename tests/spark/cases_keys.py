"""Planted hot keys: each operator, join type and reason for which adaptive execution lets one through."""

from __future__ import annotations

from pandas import DataFrame
from pyspark.sql import SparkSession

from case import Case, Key, Table, dimension, facts, query
from lab import NO_AQE, Lab, busywork, consume

PARTITIONS = "spark.sql.shuffle.partitions"
ADVISORY_SIZE = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
EAGER_SPLIT = {"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1m", ADVISORY_SIZE: "512k"}
NO_MERGING = {"spark.sql.adaptive.coalescePartitions.enabled": "false"}
NULL_LONG = "cast(NULL AS long)"
TRIPS = {"trips": facts("driver_id", "3141"), "drivers": dimension("driver_id")}
TRIPS_JOIN = "SELECT amount, label FROM trips JOIN drivers USING (driver_id)"
BUSY_DRIVER = Key("driver_id", "long", 3141, "3141L")
CLICKS = {"clicks": facts("campaign_id", "NULL"), "campaigns": dimension("campaign_id")}
NO_CAMPAIGN = Key("campaign_id", "long", None, NULL_LONG)
SPLIT_OR_BROADCAST = ["tune-aqe", "broadcast"]


def streaming_join(spark: SparkSession, lab: Lab) -> None:
    source = spark.readStream.schema("driver_id long, amount long").option("maxFilesPerTrigger", 1)
    joined = source.parquet(lab.path("trips")).join(spark.table("drivers"), "driver_id")
    sink = joined.selectExpr(busywork("amount", "label", kib=24)).writeStream.format("noop")
    sink.option("checkpointLocation", lab.path("checkpoint")).trigger(availableNow=True).start().awaitTermination()


def rdd_join(spark: SparkSession, lab: Lab) -> None:
    def score(pair: tuple[object, object]) -> int:
        return sum(range(2500))

    visits = spark.sparkContext.range(0, 400_000, 1, 8).map(lambda n: (None if n % 10 else n, n))
    pages = spark.sparkContext.parallelize([(None, "home"), *((n, "page") for n in range(0, 400_000, 10))], 2)
    visits.join(pages, 24).map(score).sum()


def write_by_region(spark: SparkSession, lab: Lab) -> None:
    rows = spark.table("parcels").repartition(48, "region").selectExpr("region", busywork("amount", kib=12))
    rows.selectExpr("region", "crc32(digest) AS checksum").write.parquet(lab.path("parcels_by_region"))


def unsplit_union(spark: SparkSession, lab: Lab) -> None:
    other = "SELECT 1, a.label FROM drivers a JOIN drivers b USING (label)"
    consume(spark.sql(f"{other} UNION ALL {TRIPS_JOIN}").toDF("a", "b").selectExpr(busywork("a", "b", kib=12)))


def pandas_groups(spark: SparkSession, lab: Lab) -> None:
    def fit(group: DataFrame) -> DataFrame:
        return group.head(1).assign(amount=sum(sum(range(1000)) for _ in group.amount))

    consume(spark.table("trips").groupBy("driver_id").applyInPandas(fit, "driver_id long, amount long"))


def bucketed_join(spark: SparkSession, lab: Lab) -> None:
    spark.table("drivers").write.bucketBy(16, "driver_id").saveAsTable("bucketed_drivers")
    query("SELECT amount, label FROM trips JOIN bucketed_drivers USING (driver_id)")(spark, lab)


# fmt: off
CASES = [
    Case("full-outer-null", "4.1", "Full outer join on a string; 85% of the left keys are NULL",
         query("SELECT amount, label FROM payments p FULL JOIN invoices i ON p.invoice_no = i.invoice_no"),
         "null-key", ["split-nulls"], "join", "side-not-splittable", Key("invoice_no", "string", None, "string(NULL)"),
         tables={"payments": facts("invoice_no", "NULL", cold="concat('INV-', id % 39989)"),
                 "invoices": dimension("invoice_no", "concat('INV-', id)")}),
    Case("full-outer-hot", "3.5", "Full outer join; one ordinary key holds 85% of the right side",
         query("SELECT amount, label FROM drivers FULL JOIN trips USING (driver_id)"),
         "hot-key", ["salt"], "join", "side-not-splittable", BUSY_DRIVER, tables=TRIPS, settings={PARTITIONS: 96}),
    Case("anti-null", "4.1", "Left anti join; 85% of the left keys are NULL",
         query("SELECT amount FROM clicks LEFT ANTI JOIN campaigns USING (campaign_id)"),
         "null-key", ["split-nulls", *SPLIT_OR_BROADCAST], "join", "below-threshold", NO_CAMPAIGN, tables=CLICKS,
         settings={PARTITIONS: 120}),
    Case("semi-zero", "3.5", "Left semi join on an int that is mostly 0; AQE is off",
         query("SELECT amount FROM readings LEFT SEMI JOIN sensors USING (sensor)"),
         "hot-key", ["enable-aqe", "broadcast"], "join", "off", Key("sensor", "int", 0, "0"),
         tables={"readings": facts("sensor", "0", cold="int(id % 39989)"), "sensors": dimension("sensor", "int(id)")},
         settings={**NO_AQE, PARTITIONS: 50}),
    Case("right-outer-minus-one", "4.1", "Right outer join; the right side is mostly -1, the left too big to broadcast",
         query("SELECT amount, label FROM accounts RIGHT JOIN transfers USING (account_id)"),
         "hot-key", ["tune-aqe", "split-nulls"], "join", "below-threshold", Key("account_id", "long", -1, "-1L"),
         tables={"transfers": facts("account_id", "-1"), "accounts": dimension("account_id", rows=400_000)}),
    Case("hash-join-empty", "3.5", "A shuffled hash join on a string that is mostly empty",
         query("SELECT /*+ SHUFFLE_HASH(p) */ amount, label FROM sales LEFT JOIN products p USING (sku)"),
         "hot-key", ["split-nulls", *SPLIT_OR_BROADCAST], "join", "below-threshold", Key("sku", "string", "", "''"),
         tables={"sales": facts("sku", "''", cold="hex(id % 39989)"), "products": dimension("sku", "hex(id)")}),
    Case("two-columns", "4.1", "A join on two columns with one hot pair; AQE is on but its skew join is off",
         query("SELECT amount, label FROM usage JOIN plans USING (tenant, `sales region`)"),
         "hot-key", ["enable-aqe", "broadcast"], "join", "off", Key("tenant", "int", "17, 'eu'", "17, 'eu'"),
         tables={"usage": Table(1_000_000, ["int(IF(id % 7 < 6, 17, id % 39989)) AS tenant", "'eu' AS `sales region`",
                                            "xxhash64(id) AS amount"]),
                 "plans": Table(400_000, ["int(id) AS tenant", "'eu' AS `sales region`", "md5(string(id)) AS label"])},
         settings={"spark.sql.adaptive.skewJoin.enabled": "false", PARTITIONS: 80}),
    Case("cast-key", "3.5", "An int key that is mostly 0 is cast to long for the join",
         query("SELECT amount, label FROM scans s JOIN gates g ON s.gate = g.gate_id"),
         "hot-key", ["enable-aqe", "broadcast"], "join", "off", Key("gate", "long", 0, "0L"),
         tables={"scans": facts("gate", "0", cold="int(id % 39989)"), "gates": dimension("gate_id")}, settings=NO_AQE),
    Case("shape-aggregate", "4.1", "The other side is aggregated by the key, which stops AQE from splitting",
         query("SELECT amount, n FROM trips JOIN (SELECT driver_id, count(*) n FROM drivers GROUP BY 1) "
               "USING (driver_id)"),
         "hot-key", ["broadcast", "salt"], "join", "plan-shape", BUSY_DRIVER, tables=TRIPS, settings=EAGER_SPLIT),
    Case("shape-repartition", "3.5", "A repartition by the key before the join stops AQE from splitting",
         query("SELECT amount, label FROM (SELECT /*+ REPARTITION(200, driver_id) */ * FROM trips) "
               "JOIN drivers USING (driver_id)"),
         "hot-key", ["rebalance", "broadcast", "salt"], "join", "plan-shape", BUSY_DRIVER, tables=TRIPS,
         settings=EAGER_SPLIT),
    Case("averaged-blocks", "3.5", "2,400 partitions: block sizes are averaged, so AQE sees no skew",
         query(TRIPS_JOIN), "hot-key", SPLIT_OR_BROADCAST, "join", "hidden-by-averaging", tables=TRIPS,
         settings={**EAGER_SPLIT, PARTITIONS: 2400}),
    Case("applied-one-mapper", "4.1", "One mapper wrote nearly all of the hot key, so AQE finds nothing to cut",
         query(TRIPS_JOIN), "hot-key", ["salt", *SPLIT_OR_BROADCAST], "join", "unknown",
         tables={"trips": Table(8_000_000, ["CASE WHEN id < 1000000 OR id % 400 = 0 THEN 3141 WHEN id % 97 = 0 "
                                            "THEN id % 39989 END AS driver_id",
                                            "IF(id < 1000000, hash(id), 0) amount"]),
                 "drivers": dimension("driver_id", rows=400_000)},
         settings={**EAGER_SPLIT, "spark.sql.files.openCostInBytes": "128m"}),
    Case("applied-large-pieces", "3.5", "AQE splits the hot key in two, for eight slots",
         query(TRIPS_JOIN, kib=20), "hot-key", ["salt", *SPLIT_OR_BROADCAST], "join", "applied", tables=TRIPS,
         settings={**EAGER_SPLIT, ADVISORY_SIZE: "6m", "spark.master": "local[8]", PARTITIONS: 40, **NO_MERGING}),
    Case("three-hot-keys", "4.1", "Three keys hold 30% each; AQE is off",
         query(TRIPS_JOIN, kib=20), "hot-key", ["enable-aqe", "broadcast"], "join", "off",
         tables={**TRIPS, "trips": facts("driver_id", "id % 3 * 1000 + 77", percent=90)},
         settings={**NO_AQE, "spark.master": "local[12]", PARTITIONS: 60}),
    Case("join-then-window", "4.1", "A window on the join key follows, so splitting the join would only move the skew",
         query("SELECT label, rank() OVER (PARTITION BY driver_id ORDER BY amount) r FROM trips "
               "JOIN drivers USING (driver_id)"),
         "hot-key", ["salt"], None, None, BUSY_DRIVER, tables=TRIPS, settings=EAGER_SPLIT),
    Case("join-in-union", "4.1", "The skewed join is the second branch of a union",
         unsplit_union, "hot-key", ["enable-aqe", "broadcast"], "join", "off", tables=TRIPS,
         settings={**NO_AQE, PARTITIONS: 30}),
    Case("looped-join", "3.5", "One skewed join, run eight times",
         query(TRIPS_JOIN, kib=4, times=8), "hot-key", SPLIT_OR_BROADCAST, "join", "below-threshold", BUSY_DRIVER,
         tables=TRIPS),
    Case("streaming-join", "3.5", "Each of eight streaming batches joins a hot key to a table",
         streaming_join, "hot-key", ["broadcast", "salt"], "join", None, BUSY_DRIVER, tables=TRIPS,
         settings={PARTITIONS: 24}),
    Case("window-null-date", "4.1", "A window by a date that is mostly NULL",
         query("SELECT row_number() OVER (PARTITION BY closed_on ORDER BY amount) r, amount FROM tickets"),
         "null-key", ["salt", "split-nulls"], "window", "not-a-join", Key("closed_on", "date", None, "date(NULL)"),
         tables={"tickets": facts("closed_on", "NULL", cold="date_add(date'2001-01-01', int(id % 7919))")},
         also=["hot-key"], partition_optional=True),
    Case("aggregate-list", "3.5", "collect_list by a string that is mostly 'N/A'",
         query("SELECT explode(collect_list(amount)) FROM calls GROUP BY carrier"),
         "hot-key", ["salt", "split-nulls"], "aggregate", "not-a-join", Key("carrier", "string", "N/A", "'N/A'"),
         tables={"calls": facts("carrier", "'N/A'", cold="hex(id % 7919)")}, settings={PARTITIONS: 100}),
    Case("repartition-count", "3.5", "repartition(48, region) before a write; most rows are 'other'",
         write_by_region, "hot-key", ["rebalance"], "repartition", "not-a-join",
         Key("region", "string", "other", "'other'"), tables={"parcels": facts("region", "'other'", cold="hex(id)")},
         settings={PARTITIONS: 48}),
    Case("sort-decimal", "4.1", "A global sort by a price that is mostly 9.99",
         query("SELECT * FROM offers ORDER BY price"), "hot-key", ["salt"], "sort", "not-a-join",
         tables={"offers": facts("price", "9.99", cold="cast(id / 100 AS decimal(10, 2))")}),
    Case("rdd-join-none", "4.1", "An RDD join in which 90% of the keys are None",
         rdd_join, "hot-key", ["salt", "split-nulls"], "rdd", also=["null-key"]),
    Case("pandas-groups", "3.5", "applyInPandas by a key that holds 85% of the rows",
         pandas_groups, "hot-key", ["salt", "split-nulls"], "aggregate", "not-a-join", BUSY_DRIVER,
         tables={"trips": facts("driver_id", "3141", cold="id % 997")}, settings={**NO_MERGING, PARTITIONS: 32},
         minor=True),
    Case("bucketed-side", "4.1", "The other side is bucketed, so it has no shuffle for AQE to work with",
         bucketed_join, "hot-key", ["broadcast", "salt"], "join", "plan-shape", BUSY_DRIVER, tables=TRIPS,
         settings={**EAGER_SPLIT, PARTITIONS: 16}),
    Case("null-safe-join", "3.5", "An inner join with <=>, which lets the NULL keys through and matches them",
         query("SELECT amount, label FROM clicks a JOIN campaigns b ON a.campaign_id <=> b.campaign_id"),
         "hot-key", ["enable-aqe", "broadcast"], "join", "off", also=["null-key"],
         tables={**CLICKS, "campaigns": dimension("campaign_id", "nullif(id, 0)")},
         settings={**NO_AQE, PARTITIONS: 40}),
    Case("second-of-two-joins", "4.1", "Of two joins the second is skewed, by a timestamp that is mostly the epoch",
         query("SELECT amount, d.label a, s.label b FROM rides JOIN drivers d USING (driver_id) "
               "LEFT JOIN shifts s USING (starts)"),
         "hot-key", ["split-nulls", *SPLIT_OR_BROADCAST], "join", "below-threshold",
         Key("starts", "timestamp", "1970-01-01", "timestamp_seconds(0)"),
         tables={"rides": Table(1_000_000, ["id % 39989 AS driver_id", "hash(id) AS amount",
                                            "timestamp_seconds(IF(id % 7 < 6, 0, id % 39989)) AS starts"]),
                 "drivers": dimension("driver_id"), "shifts": dimension("starts", "timestamp_seconds(id + 1)")},
         settings={**NO_MERGING, PARTITIONS: 64}),
    Case("join-then-sum", "4.1", "A sum by the join key follows, so AQE declines to split",
         query("SELECT driver_id, sum(crc32(sha2(repeat(concat(label, amount), 300), 512))) s FROM trips "
               "JOIN drivers USING (driver_id) GROUP BY 1", kib=0.1),
         "hot-key", SPLIT_OR_BROADCAST, "join", "extra-shuffle", BUSY_DRIVER, tables=TRIPS, settings=EAGER_SPLIT),
    Case("anti-hot-right", "3.5", "A left anti join with a range condition; the hot key is on the right",
         query("SELECT label FROM drivers d LEFT ANTI JOIN trips t ON d.driver_id = t.driver_id "
               "AND crc32(sha2(repeat(concat(label, amount), 300), 512)) = 0", kib=0.1),
         "hot-key", ["salt", "broadcast"], "join", "side-not-splittable", BUSY_DRIVER, tables=TRIPS,
         settings={**NO_MERGING, PARTITIONS: 40}),
    Case("spark2-null", "2.4", "Left join on Spark 2.4; 85% of the keys are NULL",
         query("SELECT amount, label FROM clicks LEFT JOIN campaigns USING (campaign_id)", kib=3),
         "null-key", ["split-nulls", "broadcast"], "join", "unavailable", NO_CAMPAIGN, tables=CLICKS,
         settings={PARTITIONS: 60}),
    Case("spark2-window", "2.4", "A window on Spark 2.4, by an int that is mostly -1",
         query("SELECT row_number() OVER (PARTITION BY floor ORDER BY amount) r FROM badges", kib=3),
         "hot-key", ["salt", "split-nulls"], "window", "unavailable", Key("floor", "int", -1, "-1"),
         tables={"badges": facts("floor", "-1", cold="int(id % 7919)")}, settings={PARTITIONS: 40}),
    Case("existence-join", "4.1", "IN under an OR, which Spark plans as an ExistenceJoin",
         query("SELECT amount FROM trips WHERE amount = 0 OR driver_id IN (SELECT driver_id FROM drivers)", kib=6),
         "hot-key", ["broadcast"], "join", "side-not-splittable", BUSY_DRIVER, tables=TRIPS,
         settings={**NO_MERGING, PARTITIONS: 40}),
]
# fmt: on
