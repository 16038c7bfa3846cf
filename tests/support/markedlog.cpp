#include "tests/support/markedlog.h"

#include "tests/support/logfiles.h"

#include <QRegularExpression>

namespace skewscope::test {

QByteArray markedLog(const QString& fixture)
{
    QString log = QString::fromUtf8(fixtureLines(fixture).join());
    const auto plant = [&](const QString& pattern, const QString& replacement) {
        log.replace(QRegularExpression(pattern), replacement);
    };
    const QString markup = QString(" ") + markupMarker + " ![zq](x) `|` [*] %1 \\u0007 \\u001b[2J";
    const QString secrets = " password=zqsecret1 jdbc:mysql://zqprivate9:zqsecret2@zqprivate8.corp:3306/zqprivate7";
    const QString words = " zqprivate1.corp.example zqprivate2 /zqprivate3/x 10.20.30.40 'zqprivate5' zqprivate6";

    plant("localhost|127\\.0\\.0\\.1", "zqprivate1.corp.example");
    plant("analyst", "zqprivate2");
    plant("/(jobs|data|warehouse)\\b", "/zqprivate3\\1");
    plant("\\b(events|users|orders|customers|user_id|customer_id)\\b", "zqprivate4\\1");
    plant("(\"(App Name|spark\\.app\\.name)\":\")", "\\1=1+1 zqprivate2 zqprivatename" + markup + " token=zqsecret3 ");
    plant("(\"(Description|Message|Loss Reason|Kill Reason|Removed Reason|Failure Reason|Full Stack Trace|Details|"
          "description|errorMessage|spark\\.job\\.description|spark\\.jobGroup\\.id|Callsite)\":\")",
          "\\1" + markup + secrets + words + ' ');
    plant("(\"Stage Name\":\"[^\"]*)\"", "\\1" + markup + words + " api_key=zqsecret4\"");
    plant("(\"simpleString\":\"(Filter|Project|FileScan)[^\"]*)\"",
          "\\1, (a#1 = zqprivate5) AND b#2 IN (zqprivate6,4111111111111111)" + secrets + '"');
    plant(
        "(\"Spark Properties\":\\{)",
        "\\1\"spark.hadoop.fs.s3a.secret.key\":\"zqsecret5\",\"spark.hadoop.fs.s3a.bucket.zqprivate0.endpoint\":\"x\","
        "\"spark.sql.adaptive.note\":\"=cmd()"
            + markup + secrets + words + "\",");
    return log.toUtf8();
}

QByteArray logWithEveryFieldMarked(const QString& fixture)
{
    static const QRegularExpression field(
        R"re("(?!(?:Event|Reason|Spark Version|App ID|App Attempt ID|Executor ID|Locality|Scope|Update|Value|)re"
        R"re(timestamp|spark.sql.execution.id|)re"
        R"re(metricType|Class Name|id|runId|operatorName|sql.streaming.queryId)"|name":"[^"]*","accumulatorId")[\w .]+":"(?:[^"\\]++|\\.)*+\K")re");
    // What few jobs log, and the keys that a user chooses.
    static const QByteArray rareEvents =
        R"({"Event":"SparkListenerExecutorAdded","Executor ID":"77","Executor Info":{"Host":"a","Log Urls":{"zqprivate6":"http://a/b"}}}
{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":777,"modifiedConfigs":{"spark.zqprivate6.mode":"a"}}
{"Event":"SparkListenerJobStart","Job ID":777,"Properties":{"spark.jobGroup.id":"a","spark.job.description":"a","callSite.short":"a","spark.sql.execution.id":"777"}}
{"Event":"org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent","id":"7","name":"a"}
{"Event":"org.apache.spark.sql.streaming.StreamingQueryListener$QueryTerminatedEvent","id":"7","exception":"a"}
)";
    return QString::fromUtf8(fixtureLines(fixture).join() + rareEvents)
        .replace(field, QString(" zqprivate6 password=zqsecret1 ") + markupMarker + '"')
        .toUtf8();
}

} // namespace skewscope::test
