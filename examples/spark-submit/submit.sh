#!/bin/sh
# Submits a job with the Spark in $SPARK_HOME to the cluster of `squall serve`.
# Nothing runs in the pod, so neither the image nor the jar has to exist.
export SPARK_LOCAL_IP=127.0.0.1
exec "${SPARK_HOME:?set it to a Spark distribution}/bin/spark-submit" \
	--master "k8s://${SQUALL_URL:?run this under squall serve}" --deploy-mode cluster \
	--name pi --class org.apache.spark.examples.SparkPi \
	--conf spark.kubernetes.container.image=spark \
	local:///opt/spark/examples.jar
