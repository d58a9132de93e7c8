// Package indexlist reads and writes the lists of an Indexed Job, such as 1,3-5.
package indexlist

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// List is spans of indexes in rising order.
type List []span

type span struct{ first, last int }

// Len counts the indexes.
func (l List) Len() (n int) {
	for _, s := range l {
		n += s.last - s.first + 1
	}
	return n
}

// Parse reads a list of indexes below limit. Its errors are worded as the API server's are.
func Parse(text string, limit int) (List, error) {
	if text == "" {
		return nil, nil
	}
	var list List
	previous := -1
	for fragment := range strings.SplitSeq(text, ",") {
		ends := strings.Split(fragment, "-")
		if len(ends) > 2 {
			return nil, fmt.Errorf("the fragment %q violates the requirement that an index interval can have at most two parts separated by '-'", fragment)
		}
		for i, end := range ends {
			index, err := strconv.Atoi(end)
			switch {
			case err != nil:
				return nil, fmt.Errorf("cannot convert string to integer for index: %q", end)
			case index >= limit:
				return nil, fmt.Errorf("too large index: %q", end)
			case index <= previous:
				return nil, fmt.Errorf("non-increasing order, previous: %d, current: %d", previous, index)
			case i == 0:
				list = append(list, span{first: index})
			}
			list[len(list)-1].last, previous = index, index
		}
	}
	return list, nil
}

// Below returns a list's indexes under limit, since a Job may have shrunk. A malformed list has none.
func Below(text string, limit int) sets.Set[int] {
	set := sets.New[int]()
	list, _ := Parse(text, 1<<31-1)
	for _, s := range list {
		for index := s.first; index <= s.last && index < limit; index++ {
			set.Insert(index)
		}
	}
	return set
}

// Format writes a list as the Job controller does.
func Format(set sets.Set[int]) string {
	var spans []string
	for rest := sets.List(set); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		switch n {
		case 1:
			spans = append(spans, strconv.Itoa(rest[0]))
		case 2:
			spans = append(spans, fmt.Sprintf("%d,%d", rest[0], rest[1]))
		default:
			spans = append(spans, fmt.Sprintf("%d-%d", rest[0], rest[n-1]))
		}
		rest = rest[n:]
	}
	return strings.Join(spans, ",")
}
