package ambient

import (
	"io"
	"log"
	"log/slog"
	"regexp"
	"strings"
)

var (
	klogHeader     = regexp.MustCompile(`^([IWEF])\d{4} [^\]]*\] `)
	standardHeader = regexp.MustCompile(`^(\d{4}/\d\d/\d\d )?(\d\d:\d\d:\d\d(\.\d+)? )?(\S+\.go:\d+: )?`)
)

// writeKlog takes klog's unstructured lines. Only their header tells Fatal from Info.
func writeKlog(data []byte) {
	tenant := Current()
	if tenant == nil {
		return
	}
	text, severity := string(data), ""
	if header := klogHeader.FindStringSubmatch(text); header != nil {
		text, severity = text[len(header[0]):], header[1]
	}
	tenant.Log(Line{Error: severity == "E" || severity == "F", Fatal: severity == "F", Message: tidy(text)})
}

// routeStandardLog takes a process's lines from package log, and so from slog's default logger.
func routeStandardLog() (undo func()) {
	logger, output, flags := slog.Default(), log.Writer(), log.Flags()
	log.SetOutput(standardLog{output})
	return func() {
		slog.SetDefault(logger) // a main may have replaced it
		log.SetOutput(output)
		log.SetFlags(flags)
	}
}

type standardLog struct{ otherwise io.Writer }

func (l standardLog) Write(data []byte) (int, error) {
	tenant := Current()
	if tenant == nil {
		return l.otherwise.Write(data)
	}
	text, isError := strings.CutPrefix(standardHeader.ReplaceAllString(string(data), ""), "ERROR ")
	tenant.Log(Line{Error: isError, Message: tidy(strings.TrimPrefix(text, "INFO "))})
	return len(data), nil
}

func tidy(message string) string { return withoutHome(strings.TrimSpace(message)) }
