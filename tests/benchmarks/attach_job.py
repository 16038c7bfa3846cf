"""Runs one stage of 100,000 tasks, and keeps its UI up for attach_benchmark until the driver is stopped."""

import time

from pyspark import SparkContext

context = SparkContext(appName="wide-stage")
context._jsc.sc().range(0, 100_000, 1, 100_000).count()  # in the JVM: Python workers would take minutes
print("ready:", context.uiWebUrl, flush=True)
time.sleep(3600)
