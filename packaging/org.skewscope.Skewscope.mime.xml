<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-spark-event-log">
    <comment>Spark event log</comment>
    <magic priority="70">
      <match type="string" offset="0" value='{"Event":"SparkListener'/>
      <match type="string" offset="0" value='{"Event":"DBCEventLogging'/>
    </magic>
    <glob pattern="app-*.zstd"/>
    <glob pattern="application_*.zstd"/>
    <glob pattern="local-*.zstd"/>
    <glob pattern="spark-*.zstd"/>
    <glob pattern="events_*.zstd"/>
  </mime-type>
  <mime-type type="application/x-skewscope-snapshot">
    <comment>Skewscope snapshot</comment>
    <glob pattern="*.skewscope"/>
  </mime-type>
</mime-info>
