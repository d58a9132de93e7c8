// Package bench measures Squall's speed for "make bench". It has only a test, which
// does nothing unless -out names the file to write.
package bench
