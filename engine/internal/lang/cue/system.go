package cue

import (
	"crypto/rand"
	"math/big"
	"os"
	"os/user"
	"runtime"
	"time"
)

// SystemVariables returns the present values of CUE's system variables, for Input.System.
func (Language) SystemVariables() map[string]string {
	var random [16]byte
	_, _ = rand.Read(random[:]) // It never fails.
	variables := map[string]string{
		"now": time.Now().UTC().Format(time.RFC3339Nano), "os": runtime.GOOS, "arch": runtime.GOARCH,
		"rand": new(big.Int).SetBytes(random[:]).String(),
	}
	if dir, err := os.Getwd(); err == nil {
		variables["cwd"] = dir
	}
	if name, err := os.Hostname(); err == nil {
		variables["hostname"] = name
	}
	if u, err := user.Current(); err == nil {
		variables["username"] = u.Username
	}
	return variables
}
