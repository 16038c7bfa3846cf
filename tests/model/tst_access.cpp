#include "model/import/rest/httpclient.h"
#include "model/import/snapshot/snapshotjson.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/program.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <QScopeGuard>
#include <QSslConfiguration>
#include <QSslKey>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;
using Answer = std::optional<HttpResponse>;

/// Credentials, redirects, TLS, and what the user is told where a server does not answer as Spark does.
class AccessTest : public QObject {
    Q_OBJECT

    static Answer redirectTo(const QString& url) { return HttpResponse{302, {}, "Location: " + url.toUtf8() + "\r\n"}; }

    QString certificateFile() const { return m_folder.path("certificate.pem"); }

    LogFolder m_folder;
    QSslConfiguration m_tls = QSslConfiguration::defaultConfiguration();

private Q_SLOTS:
    void initTestCase()
    {
        const ProgramRun openssl = runProcess(
            "openssl",
            QProcess::splitCommand(
                u"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout - -out")
                << certificateFile());
        QVERIFY2(openssl.status == 0, "These tests make their certificate with openssl.");
        m_tls.setPrivateKey(QSslKey(openssl.output, QSsl::Rsa));
        m_tls.setLocalCertificate(QSslCertificate(readFile(certificateFile())));
    }

    void explainsEachFault_data()
    {
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("advice");
        QTest::addColumn<bool>("needsCredentials");
        QTest::newRow("login page") << 200 << "<html>Please sign in</html>"
                                    << "login page" << true;
        QTest::newRow("starting") << 200 << "Spark is starting up. Please wait a while."
                                  << "starting up" << false;
        QTest::newRow("401") << 401 << ""
                             << "Cookie header" << true;
        QTest::newRow("403") << 403 << ""
                             << "spark.ui.view.acls" << true;
        QTest::newRow("404") << 404 << "no such app"
                             << "Paste the address" << false;
        QTest::newRow("502") << 502 << ""
                             << "HTTP 502" << false;
        QTest::newRow("half") << 200 << "[{\"id\":\"app-1\",\"attempts\":[{"
                              << "cut short" << false;
        QTest::newRow("other JSON") << 200 << "{\"status\":\"ok\"}"
                                    << "does not answer as Spark" << false;
    }

    void explainsEachFault()
    {
        QFETCH(int, status);
        QFETCH(QString, body);
        QFETCH(QString, advice);
        QFETCH(bool, needsCredentials);
        RecordedServer server("3.5/idle");
        server.intercept = [&](const HttpRequest&) { return HttpResponse{status, body.toUtf8()}; };
        OpenedSource opened({.location = server.url() + "/jobs/?token=s3cret"});
        QVERIFY2(opened.waitForEnd().error.contains(advice), qPrintable(opened.error));
        QVERIFY(!opened.error.contains("s3cret"));
        QCOMPARE(opened.remedy == Remedy::Credentials, needsCredentials);
    }

    void explainsADriverThatIsGone()
    {
        RecordedServer server("3.5/idle");
        server.stop();
        QVERIFY(OpenedSource({.location = server.url()}).waitForEnd().error.contains("open its event log"));
    }

    void timesOut()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [](const HttpRequest&) { return HttpResponse{.delivery = HttpResponse::Delivery::Never}; };
        rest::HttpClient client({}, [] { return false; });
        client.setRoot(server.url());
        client.setTimeout(std::chrono::milliseconds(100));
        QVERIFY(client.get("/applications").fault.value().message.contains("did not answer within 100 ms"));
    }

    void waitsForSparkToStart()
    {
        RecordedServer server("4.1/idle");
        server.intercept = [&](const HttpRequest&) {
            return server.requests.size() > 1 ? Answer() : HttpResponse{200, "<html>Spark is starting up.</html>"};
        };
        QCOMPARE(OpenedSource({.location = server.url()}).waitForEnd().publications, 1);
    }

    void sendsCredentialsAndKeepsNone()
    {
        RecordedServer server("3.5/idle");
        server.prefix = "/team/jobs";
        OpenedSource opened({.location = server.url().replace("//", "//me:s3cret%40@") + "?token=s3cret",
                             .headers = {"X-Key: s3cret"}});
        QCOMPARE(opened.waitForEnd().error, "");
        for (const HttpRequest& request : server.requests) {
            QCOMPARE(request.method, "GET");
            QCOMPARE(request.headers["authorization"], "Basic " + QByteArray("me:s3cret@").toBase64());
            QCOMPARE(request.headers["x-key"], "s3cret");
            QCOMPARE(request.query.queryItemValue("token"), "s3cret");
        }
        QVERIFY(!snapshot::writeJson(opened.application()).contains("s3cret"));
    }

    void keepsTheUsersCookiesBesideTheGateways()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [&](const HttpRequest& request) {
            HttpResponse response = server.recordedAnswer(request);
            response.headers = "Set-Cookie: node=7; Path=/\r\n";
            return response;
        };
        OpenedSource opened({.location = server.url(),
                             .headers = {"Cookie: sso=a=b; node=1", "cookie: team=2", "Accept-Encoding: rot13"}});
        QCOMPARE(opened.waitForEnd().error, "");
        QCOMPARE(server.requests.first().headers["cookie"], "sso=a=b; node=1; team=2");
        QCOMPARE(server.requests.last().headers["cookie"], "sso=a=b; team=2; node=7");
        QVERIFY(server.requests.last().headers["accept-encoding"].contains("gzip"));
    }

    void usesTheProxyOfTheEnvironment()
    {
#ifndef Q_OS_LINUX
        QSKIP("Other systems keep their proxy setting elsewhere.");
#endif
        const RecordedServer driver("3.5/idle");
        RecordedServer proxy("3.5/idle");
        // This machine too, but not a loopback address, which Qt never sends through a proxy.
        const SourceRequest request{.location = driver.url().replace("127.0.0.1", "0.0.0.0")};
        const auto restore = qScopeGuard([earlier = QProcessEnvironment::systemEnvironment()] {
            for (const char* name : {"http_proxy", "no_proxy"})
                earlier.contains(name) ? qputenv(name, earlier.value(name).toLocal8Bit()) : qunsetenv(name);
        });
        qputenv("no_proxy", "localhost");
        qputenv("http_proxy", proxy.url().replace("//", "//me:s3cret@").toUtf8());
        QCOMPARE(OpenedSource(request).waitForEnd().error, "");
        QVERIFY(driver.requests.isEmpty() && !proxy.requests.isEmpty());

        for (const auto& [status, advice] : {std::pair(407, "proxy wants credentials"), {503, "no_proxy"}}) {
            const HttpResponse refusal{status, {}, "Proxy-Authenticate: Basic realm=proxy\r\n"};
            proxy.intercept = [refusal](const HttpRequest&) { return refusal; };
            const QString error = OpenedSource(request).waitForEnd().error;
            QVERIFY2(error.contains(advice) && error.contains(QUrl(proxy.url()).authority()), qPrintable(error));
            QVERIFY(!error.contains("s3cret"));
        }
    }

    void asksForNoCertificateWhereThereIsNoTls()
    {
        QTcpServer plain;
        QVERIFY(plain.listen(QHostAddress::LocalHost));
        connect(&plain, &QTcpServer::newConnection,
                [&] { plain.nextPendingConnection()->write("HTTP/1.1 400 Bad Request\r\n\r\n"); });
        OpenedSource opened({.location = QString("https://127.0.0.1:%1").arg(plain.serverPort())});
        QVERIFY2(opened.waitForEnd().error.contains("start with http://"), qPrintable(opened.error));
        QCOMPARE(opened.remedy, Remedy::None);
    }

    void saysWhatWouldRestoreALostContact()
    {
        RecordedServer server("3.5/straggling");
        const RecordedServer history("3.5/idle");
        OpenedSource opened({.location = server.url(), .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state == Contact::State::Live; }));
        server.intercept = [](const HttpRequest&) { return HttpResponse{401}; };
        QVERIFY(opened.waitUntil([&] { return opened.contact.remedy == Remedy::Credentials; }));
        server.intercept = [&](const HttpRequest&) { return redirectTo(history.url()); };
        QVERIFY(opened.waitUntil([&] { return opened.contact.offeredAddress == history.url(); }));
        QVERIFY(history.requests.isEmpty());
    }

    void refusesAMalformedHeader()
    {
        RecordedServer server("3.5/idle");
        for (const char* header : {"Bearer s3cret", "A: s3cret\r\nB: 2"}) {
            OpenedSource opened({.location = server.url(), .headers = {header}});
            QVERIFY(opened.waitForEnd().error.contains("Name: value"));
            QVERIFY(!opened.error.contains("s3cret"));
        }
        QVERIFY(server.requests.isEmpty());
    }

    void offersAnotherServerWithoutContactingIt()
    {
        RecordedServer proxy("3.5/idle");
        proxy.prefix = "/proxy/application_1_2";
        RecordedServer driver("3.5/idle");
        driver.intercept = [&](const HttpRequest& request) {
            return redirectTo(proxy.url() + request.path + "?ticket=s3cret");
        };
        OpenedSource opened({.location = driver.url(), .headers = {"Authorization: Bearer s3cret"}});
        QCOMPARE(opened.waitForEnd().offeredAddress.toString(), proxy.url());
        QVERIFY(opened.error.contains(proxy.url()) && !opened.error.contains("s3cret"));
        QVERIFY(proxy.requests.isEmpty());
    }

    void verifiesCertificates()
    {
        RecordedServer server("3.5/idle", &m_tls);
        OpenedSource untrusted({.location = server.url(), .headers = {"X-Key: s3cret"}});
        QCOMPARE(untrusted.waitForEnd().remedy, Remedy::Certificate);
        QVERIFY(server.requests.isEmpty());
        QCOMPARE(OpenedSource({.location = server.url(), .caCertificateFile = certificateFile()}).waitForEnd().error,
                 "");
    }

    void followsToHttpsButNeverBack()
    {
        RecordedServer plain("3.5/idle");
        RecordedServer secure("3.5/idle", &m_tls);
        plain.intercept = [&](const HttpRequest& request) { return redirectTo(secure.url() + request.path); };
        QCOMPARE(OpenedSource({.location = plain.url(), .caCertificateFile = certificateFile()}).waitForEnd().error,
                 "");
        QCOMPARE(plain.requests.size(), 1);

        secure.intercept = [&](const HttpRequest& request) { return redirectTo(plain.url() + request.path); };
        OpenedSource downgraded({.location = secure.url(), .caCertificateFile = certificateFile()});
        QCOMPARE(downgraded.waitForEnd().offeredAddress.toString(), plain.url());
        QCOMPARE(plain.requests.size(), 1);
    }

    void endsARedirectLoop()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [](const HttpRequest&) { return redirectTo("/login"); };
        QCOMPARE(OpenedSource({.location = server.url()}).waitForEnd().remedy, Remedy::Credentials);
    }
};

SKEWSCOPE_SUITE(AccessTest)
#include "tst_access.moc"
