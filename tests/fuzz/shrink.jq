def small: (.Index < 4) or (."Finish Time" - ."Launch Time" > 2000);
def read: test("^(spark\\.sql\\.execution\\.id|spark\\.job\\.description|callSite\\.short|.*streaming)");

select(.Event | test("TaskStart|AdaptiveSQLMetric") | not)
| select(."Task Info" == null or (."Task Info" | small))
| del(.physicalPlanDescription, .details, ."Stage Infos", ."JVM Information",
      ."Hadoop Properties", ."System Properties", ."Classpath Entries", ."Metrics Properties",
      ."Task End Reason"."Stack Trace"?, ."Task End Reason"."Accumulator Updates"?,
      (."Task Executor Metrics" | select(.JVMHeapMemory == 0)),
      (.. | objects | .Details, ."Push Based Shuffle", (."Storage Level" | select(."Use Memory" == false))))
| (.Properties // empty) |= with_entries(select(.key | read))
| (.. | objects | .Accumulables // empty) |= map(select(.Metadata == "sql") | {ID, Name, Update, Value} | del(.[] | nulls))
