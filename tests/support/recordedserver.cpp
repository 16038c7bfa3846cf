#include "tests/support/recordedserver.h"

#include "tests/support/logfiles.h"

#include <QJsonDocument>
#include <QSslServer>
#include <QTcpSocket>
#include <QTimer>

namespace skewscope::test {
namespace {

HttpRequest parseRequest(const QByteArray& head)
{
    const QByteArrayList lines = head.trimmed().split('\n');
    const QByteArrayList words = lines.first().split(' ');
    const QUrl target(QString::fromUtf8(words.value(1)));
    HttpRequest request{words.first(), target.path(), QUrlQuery(target)};
    for (const QByteArray& line : lines.mid(1)) {
        const qsizetype colon = line.indexOf(':');
        request.headers.insert(line.left(colon).toLower(), line.mid(colon + 1).trimmed());
    }
    return request;
}

QJsonArray where(const QJsonArray& list, const QString& field, const QStringList& values)
{
    QJsonArray matches;
    for (const QJsonValue entry : list) {
        if (values.isEmpty() || values.contains(entry[field].toVariant().toString(), Qt::CaseInsensitive))
            matches.append(entry);
    }
    return matches;
}

QJsonArray pageOf(const QJsonArray& list, const QUrlQuery& query)
{
    const int offset = query.queryItemValue("offset").toInt();
    const int length = query.hasQueryItem("length") ? query.queryItemValue("length").toInt() : 20;
    QJsonArray page;
    for (qsizetype i = offset; i < list.size() && page.size() < length; ++i)
        page.append(list[i]);
    return page;
}

QJsonArray withoutPlans(QJsonArray queries)
{
    for (QJsonValueRef entry : queries) {
        QJsonObject query = entry.toObject();
        query["nodes"] = query["edges"] = QJsonArray();
        query["planDescription"] = "";
        entry = query;
    }
    return queries;
}

} // namespace

RecordedServer::RecordedServer(const QString& recording, const QSslConfiguration* tls)
    : m_usesTls(tls != nullptr)
{
    load(recording);
    if (tls) {
        auto server = std::make_unique<QSslServer>();
        server->setSslConfiguration(*tls);
        m_server = std::move(server);
    } else {
        m_server = std::make_unique<QTcpServer>();
    }
    QObject::connect(m_server.get(), &QTcpServer::pendingConnectionAvailable, [this] {
        QTcpSocket* socket = m_server->nextPendingConnection();
        socket->setSocketOption(QAbstractSocket::LowDelayOption, 1);
        QObject::connect(socket, &QIODevice::readyRead, socket, [this, socket] { serve(socket); });
    });
    restart();
}

RecordedServer::~RecordedServer() = default;

void RecordedServer::load(const QString& recording)
{
    const QJsonObject replies =
        QJsonDocument::fromJson(fixtureLines("rest/" + recording + ".json.zst").join()).object();
    lists.clear();
    for (auto reply = replies.begin(); reply != replies.end(); ++reply) {
        if (reply->isArray())
            lists[reply.key()] = reply->toArray();
    }
    const QJsonObject tasks = replies["taskLists"].toObject();
    for (auto list = tasks.begin(); list != tasks.end(); ++list)
        taskLists[list.key()] = list->toArray();
    m_environment = replies["environment"].toObject();
}

void RecordedServer::becomeHistoryServer(const QByteArray& logZip)
{
    m_logZip = logZip;
    setAttemptField("completed", true);
}

void RecordedServer::stop()
{
    m_server->close();
    qDeleteAll(m_server->findChildren<QTcpSocket*>());
}

void RecordedServer::restart()
{
    if (!m_server->listen(QHostAddress::LocalHost, m_port))
        qFatal("%s", qPrintable(m_server->errorString()));
    m_port = m_server->serverPort();
}

QString RecordedServer::url() const
{
    return QString("%1://127.0.0.1:%2%3").arg(m_usesTls ? "https" : "http").arg(m_port).arg(prefix);
}

QString RecordedServer::applicationId() const
{
    return lists["applications"].first()["id"].toString();
}

void RecordedServer::setAttemptField(const QString& name, const QJsonValue& value)
{
    QJsonObject application = lists["applications"].first().toObject();
    QJsonObject attempt = application["attempts"].toArray().first().toObject();
    attempt[name] = value;
    application["attempts"] = QJsonArray{attempt};
    lists["applications"][0] = application;
}

void RecordedServer::setStageField(int stageId, const QString& name, const QJsonValue& value)
{
    for (QJsonValueRef entry : lists["stages"]) {
        if (QJsonObject stage = entry.toObject(); stage["stageId"] == stageId) {
            stage[name] = value;
            entry = stage;
            return;
        }
    }
}

/// The path follows /applications.
QJsonValue RecordedServer::find(const QStringList& path, const QUrlQuery& query) const
{
    if (path.isEmpty())
        return lists["applications"];
    const QJsonArray application = where(lists["applications"], "id", {path[0]});
    if (path.size() == 1 || application.isEmpty())
        return application.at(0);

    const QStringList rest = path.mid(path[1].toInt() > 0 ? 2 : 1);
    const QString& name = rest.first();
    if (name == "environment")
        return m_environment;
    if (!lists.contains(name))
        return {};
    if (rest.size() == 1 && name == "sql")
        return query.queryItemValue("details") == "false" ? withoutPlans(pageOf(lists[name], query))
                                                          : pageOf(lists[name], query);
    if (rest.size() == 1)
        return where(lists[name], "status", query.allQueryItemValues("status"));
    if (name != "stages")
        return where(lists[name], name == "jobs" ? "jobId" : "id", {rest[1]}).at(0);
    const QJsonArray attempts = where(lists[name], "stageId", {rest[1]});
    if (attempts.isEmpty())
        return {};
    return rest.last() == "taskList" ? pageOf(taskLists[rest[1] + '/' + rest[2]], query) : attempts;
}

HttpResponse RecordedServer::recordedAnswer(const HttpRequest& request) const
{
    const QString base = prefix + "/api/v1/applications";
    if (!request.path.startsWith(base))
        return {404, "<html>Not Found</html>"};
    if (request.path.endsWith("/logs"))
        return {m_logZip.isEmpty() ? 403 : 200, m_logZip};
    const QJsonValue found = find(request.path.mid(base.size()).split('/', Qt::SkipEmptyParts), request.query);
    if (found.isArray())
        return {200, QJsonDocument(found.toArray()).toJson(QJsonDocument::Compact)};
    return found.isObject() ? HttpResponse{200, QJsonDocument(found.toObject()).toJson()}
                            : HttpResponse{404, "unknown"};
}

void RecordedServer::serve(QTcpSocket* socket)
{
    if (!socket->peek(socket->bytesAvailable()).endsWith("\r\n\r\n"))
        return;
    const HttpRequest request = parseRequest(socket->readAll());
    requests.append(request);
    const std::optional<HttpResponse> intercepted = intercept ? intercept(request) : std::nullopt;
    const HttpResponse response = intercepted ? *intercepted : recordedAnswer(request);
    if (response.delivery == HttpResponse::Delivery::Never)
        return;
    socket->write("HTTP/1.1 " + QByteArray::number(response.status) + " Recorded\r\nContent-Length: "
                  + QByteArray::number(response.body.size()) + "\r\n" + response.headers + "\r\n");
    if (response.delivery == HttpResponse::Delivery::ByteByByte) {
        auto* timer = new QTimer(socket);
        timer->callOnTimeout(
            [socket, body = response.body, sent = 0]() mutable { socket->write(body.mid(sent++, 1)); });
        return timer->start(20);
    }
    const bool isCut = response.delivery == HttpResponse::Delivery::CutInHalf;
    socket->write(response.body.left(response.body.size() / (isCut ? 2 : 1)));
    if (isCut)
        socket->disconnectFromHost();
}

} // namespace skewscope::test
