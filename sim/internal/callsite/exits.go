package callsite

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strconv"
	"sync"
)

var (
	logCall  = regexp.MustCompile(`\.(Error|Warn|Info|Print)\w*$`)
	fatalLog = regexp.MustCompile(`^log\.Fatal(f|ln)?$`)
	// exitsByFile has, for each line of a log call that os.Exit follows, the exit code.
	exitsByFile sync.Map // string to map[int]int
)

// ExitFollows reports whether the user's statement that is now writing a log line is
// log.Fatal, or has os.Exit as the next one. The stock runtime cannot catch that call,
// so this is the last chance to end the process and not the test. It reads the source.
func ExitFollows() (code int, follows bool) {
	site := Caller()
	if site.file == "" {
		return 0, false
	}
	exits, known := exitsByFile.Load(site.file)
	if !known {
		exits = findExits(site.file)
		exitsByFile.Store(site.file, exits)
	}
	code, follows = exits.(map[int]int)[site.number]
	return code, follows
}

func findExits(path string) map[int]int {
	exits := map[int]int{}
	source, _ := os.ReadFile(path) // a binary may be run far from its source
	if !bytes.Contains(source, []byte("os.Exit(")) && !bytes.Contains(source, []byte("log.Fatal")) {
		return exits
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return exits
	}
	// klog.Fatal reaches a hook of its own, even under the name log, but to the same effect.
	for node := range ast.Preorder(file) {
		statements := statementsOf(node)
		for i, statement := range statements {
			function, call := callIn(statement)
			code, exit := 1, fatalLog.MatchString(function)
			if logCall.MatchString(function) && i+1 < len(statements) {
				code, exit = exitCode(statements[i+1])
			}
			if exit {
				exits[positions.Position(call.Lparen).Line] = code
			}
		}
	}
	return exits
}

func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	}
	return nil
}

// callIn returns the call that is the whole of a statement, and its function as written.
func callIn(statement ast.Stmt) (function string, call *ast.CallExpr) {
	if expression, ok := statement.(*ast.ExprStmt); ok {
		if call, ok := expression.X.(*ast.CallExpr); ok {
			return types.ExprString(call.Fun), call
		}
	}
	return "", nil
}

// exitCode takes a code that is not written as a number for 1.
func exitCode(statement ast.Stmt) (code int, exits bool) {
	function, call := callIn(statement)
	if function != "os.Exit" || len(call.Args) != 1 {
		return 0, false
	}
	if code, err := strconv.Atoi(types.ExprString(call.Args[0])); err == nil {
		return code, true
	}
	return 1, true
}
