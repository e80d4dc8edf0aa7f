package source

import (
	"io/fs"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// lookupCache spares reading a file again while it does not change. The zero value is ready.
type lookupCache struct {
	mu      sync.Mutex
	entries map[snapshot.Lookup]cachedLookup // guarded by mu
	size    int                              // guarded by mu; the bytes put in since it was last emptied
}

type cachedLookup struct {
	found
	// version has only the file's status and the time of reading.
	version Entry
}

// read is readFile, unless the file is as it was when it was last read.
func (c *lookupCache) read(lookup snapshot.Lookup, location string, info fs.FileInfo) (found, error) {
	if earlier, ok := c.get(lookup, info); ok {
		return earlier, nil
	}
	readAt := time.Now()
	result, err := readFile(lookup, location)
	if err == nil {
		c.put(result, info, readAt)
	}
	return result, err
}

func (c *lookupCache) get(lookup snapshot.Lookup, info fs.FileInfo) (found, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, ok := c.entries[lookup]
	return cached.found, ok && cached.version.current(info)
}

func (c *lookupCache) put(result found, info fs.FileInfo, readAt time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.size > maxContentSize || len(c.entries) > maxLookups {
		c.entries = map[snapshot.Lookup]cachedLookup{}
		c.size = 0
	}
	c.size += len(result.content)
	c.entries[result.Lookup] = cachedLookup{result, Entry{info: info, readAt: readAt}}
}
