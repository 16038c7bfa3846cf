#pragma once

#include <QJsonArray>
#include <QJsonObject>
#include <QUrlQuery>

#include <functional>
#include <memory>
#include <optional>

class QSslConfiguration;
class QTcpServer;
class QTcpSocket;

namespace skewscope::test {

struct HttpRequest {
    QByteArray method;
    QString path;
    QUrlQuery query;
    QHash<QByteArray, QByteArray> headers; ///< by lower-case name
};

struct HttpResponse {
    enum class Delivery : std::uint8_t { Whole, CutInHalf, ByteByByte, Never };
    int status = 200;
    QByteArray body;
    QByteArray headers; ///< whole lines
    Delivery delivery = Delivery::Whole;
};

/// Serves on loopback what a real Spark answered (tests/spark/live_record.py), filtered and paged as Spark does. It
/// runs on the event loop of the thread that made it, so a test may change anything between requests.
class RecordedServer {
public:
    /// "3.5/straggling": one task of the last join still runs. "3.5/idle": the same run, once all jobs have ended.
    /// Also 2.4 and 4.1.
    explicit RecordedServer(const QString& recording, const QSslConfiguration* tls = nullptr);
    ~RecordedServer();

    void load(const QString& recording);
    /// Lists the application as finished. Refuses the download where the zip is empty.
    void becomeHistoryServer(const QByteArray& logZip);
    /// Drops all connections and refuses new ones, as a dead driver does.
    void stop();
    void restart();

    /// Ends in the prefix.
    QString url() const;
    QString applicationId() const;
    /// Changes the first attempt in the list of applications.
    void setAttemptField(const QString& name, const QJsonValue& value);
    /// Changes the newest stage with this id.
    void setStageField(int stageId, const QString& name, const QJsonValue& value);
    HttpResponse recordedAnswer(const HttpRequest& request) const;

    QString prefix;
    QHash<QString, QJsonArray> lists;     ///< "applications", "jobs", "stages", "allexecutors", "sql"
    QHash<QString, QJsonArray> taskLists; ///< by "STAGE/ATTEMPT"
    /// Answers in place of the recording, where it gives a response.
    std::function<std::optional<HttpResponse>(const HttpRequest&)> intercept;
    QList<HttpRequest> requests;

private:
    void serve(QTcpSocket* socket);
    QJsonValue find(const QStringList& path, const QUrlQuery& query) const;

    std::unique_ptr<QTcpServer> m_server;
    quint16 m_port = 0;
    bool m_usesTls = false;
    QJsonObject m_environment;
    QByteArray m_logZip;
};

} // namespace skewscope::test
