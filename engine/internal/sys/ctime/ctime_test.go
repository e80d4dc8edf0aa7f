package ctime

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestFileSettlesAfterATickOfItsClock(t *testing.T) {
	coarse, fine := time.Unix(1e9, 0), time.Unix(1e9, 1)
	for _, c := range []struct {
		written time.Time
		age     time.Duration
		want    bool
	}{
		{fine, time.Millisecond, false}, {fine, time.Second, true}, {fine, -time.Hour, false},
		{coarse, time.Second, false}, {coarse, 3 * time.Second, true},
	} {
		info, err := fstest.MapFS{"f": {ModTime: c.written}}.Stat("f")
		if err != nil || Settled(info, c.written.Add(c.age)) != c.want {
			t.Errorf("wrong for %+v: %v", c, err)
		}
	}
}
