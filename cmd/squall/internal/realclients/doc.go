// Package realclients tests `squall serve` with a real kubectl and a real spark-submit.
// The tests are skipped unless scripts/real-clients.sh runs them.
package realclients
