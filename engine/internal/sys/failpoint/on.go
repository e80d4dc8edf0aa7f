//go:build failpoints

package failpoint

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

var (
	armed, fatalHit = parse(os.Getenv("PLANGATE_FAILPOINT"))
	hits            atomic.Int64
)

func parse(setting string) (name string, nth int64) {
	name, count, _ := strings.Cut(setting, ":")
	nth, err := strconv.ParseInt(count, 10, 64)
	if err != nil {
		return name, 1
	}
	return name, nth
}

// Hit kills the process if this is the moment that the environment names.
func Hit(name string) {
	if name != armed || hits.Add(1) != fatalHit {
		return
	}
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Kill()
	}
	if err != nil {
		panic(err)
	}
	select {} // The signal is on its way; nothing after the failpoint may run.
}
