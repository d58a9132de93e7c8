// Package operator is a Spark operator on controller-runtime. It runs
// SparkApplications and SparkClusters, and knows nothing of the simulator.
//
// Register the kinds with [AddToScheme], install [CRDs], and call [Setup] on a
// manager. The operator is correct by default; package defects can break it in
// the ways that were reported of the original.
package operator
