// Package programs holds Go models of Spark's own programs: the driver, the
// executor, the standalone master and worker, and the submit client. They are
// ordinary client-go programs. They keep no global state, use only the network
// and clock of their [Host], and have ended every goroutine when they return.
// Package facts names what they report, and package defects breaks them.
//
// The driver runs no user code and ignores its arguments, except that a Thrift,
// Connect or history server never ends. These keys give the job its shape:
//
//	spark.model.stages         1      stages, one after another
//	spark.model.tasks          4      tasks in a stage; 0 for a server
//	spark.model.taskDuration   5s     time that a task takes on one core
//	spark.model.stageGap       0s     pause between stages
//	spark.model.linger         0s     time that the driver stays after the job
//	spark.model.resultSize     1k     above spark.task.maxDirectResultSize (1m),
//	                                  the driver connects to the executor for it
//	spark.model.blocks         0      blocks that a task leaves on its executor;
//	                                  1 under spark.storage.decommission.enabled
//	spark.model.blockMoveTime  200ms  time to move a block to a peer
//	spark.model.masterTimeout  5min   how long an attached driver bears having
//	                                  neither master nor executor
//
// An executor that cannot start counts as failed: at once for a failed init
// container, after 30 s for an image or container error, after a minute when
// it fits no node, and after five minutes in any case. Replacements back off
// from a second to a minute. Above spark.executor.maxNumFailures the driver
// asks for no more, and exits with 11 once it is below its minimum.
package programs
