package driver

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/allocator"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// maxModelCount keeps a slip in a spark.model key from exhausting memory.
const maxModelCount = 10000

type settings struct {
	mode, master string
	port, cores  int

	stages, tasks    int
	stageGap, linger time.Duration
	server           bool
	executor         wire.Settings

	maxTaskFailures, fetchRetries int
	fetchTimeout, fetchRetryWait  time.Duration
	masterTimeout, backlogTimeout time.Duration
	allocation                    allocator.Settings
}

func readSettings(c *conf.Conf, args []string) settings {
	s := settings{
		port:            c.Int("spark.driver.port", api.DriverPort, 0),
		cores:           c.Int("spark.executor.cores", 1, 1),
		server:          isServer(args),
		maxTaskFailures: c.Int("spark.task.maxFailures", 4, 1),
		fetchRetries:    c.Int("spark.shuffle.io.maxRetries", 3, 0),
		fetchRetryWait:  c.Duration("spark.shuffle.io.retryWait", 5*time.Second, time.Second),
		fetchTimeout:    c.Duration("spark.network.timeout", 2*time.Minute, time.Second),
		backlogTimeout:  c.Duration("spark.dynamicAllocation.schedulerBacklogTimeout", time.Second, time.Second),
		allocation:      allocator.ReadSettings(c),
	}
	s.readJob(c)
	s.readMaster(c)
	return s
}

func (s *settings) readJob(c *conf.Conf) {
	const model = "spark.model."
	count := func(key string, fallback int) int {
		n := c.Int(model+key, fallback, 0)
		if n > maxModelCount {
			c.Reject(model+key, fmt.Sprintf("at most %d", maxModelCount))
		}
		return n
	}
	migrate := c.Bool("spark.storage.decommission.enabled", false) &&
		(c.Bool("spark.storage.decommission.rddBlocks.enabled", true) || c.Bool("spark.storage.decommission.shuffleBlocks.enabled", true))
	tasks, blocks := 4, 0
	if s.server {
		tasks = 0
	}
	if migrate {
		blocks = 1
	}
	s.stages, s.tasks = count("stages", 1), count("tasks", tasks)
	s.stageGap = c.Duration(model+"stageGap", 0, time.Second)
	s.linger = c.Duration(model+"linger", 0, time.Second)
	s.masterTimeout = c.Duration(model+"masterTimeout", 5*time.Minute, time.Second)
	s.executor = wire.Settings{
		TaskDuration:   c.Duration(model+"taskDuration", 5*time.Second, time.Second),
		ResultBytes:    c.Bytes(model+"resultSize", 1<<10),
		MaxDirectBytes: c.Bytes("spark.task.maxDirectResultSize", 1<<20),
		BlocksPerTask:  count("blocks", blocks),
		BlockMoveTime:  c.Duration(model+"blockMoveTime", 200*time.Millisecond, time.Second),
		Migrate:        migrate,
	}
}

func (s *settings) readMaster(c *conf.Conf) {
	key := "spark.kubernetes.driver.master"
	if c.String(key, "") == "" {
		key = "spark.master"
	}
	s.master = c.String(key, "k8s://")
	switch {
	case strings.HasPrefix(s.master, "k8s://"):
		s.mode = facts.ModeKubernetes
	case strings.HasPrefix(s.master, "spark://"):
		s.mode = facts.ModeStandalone
	default:
		s.mode, s.cores = facts.ModeLocal, localCores(s.master)
		s.executor.MaxDirectBytes = math.MaxInt64
		if s.cores < 1 {
			c.Reject(key, "k8s://..., spark://host:port or local[N]")
		}
	}
}

// localCores returns the N of local[N] or local[N,F], or 0 for anything else.
func localCores(master string) int {
	if master == "local" {
		return 1
	}
	inner, opened := strings.CutPrefix(master, "local[")
	inner, closed := strings.CutSuffix(inner, "]")
	inner, _, _ = strings.Cut(inner, ",")
	n, err := strconv.Atoi(inner)
	switch {
	case opened && closed && inner == "*":
		return 2
	case opened && closed && err == nil:
		return n
	}
	return 0
}

func isServer(args []string) bool {
	i := slices.Index(args, "--class")
	if i < 0 || i+1 == len(args) {
		return false
	}
	class := args[i+1]
	return slices.Contains([]string{"HiveThriftServer2", "SparkConnectServer", "HistoryServer"}, class[strings.LastIndex(class, ".")+1:])
}
