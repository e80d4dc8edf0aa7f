package main

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
)

// emulator is moto, an emulator of AWS, on loopback.
type emulator struct {
	server enginetest.MotoServer
	cmd    *exec.Cmd
}

// giveEmulator keeps a root's AWS provider to an emulator, with the variables that the tests use.
// Each root that applies has its own, since all give their objects the same names.
func (t *trial) giveEmulator(ctx context.Context, r *root) error {
	if r.tool == openTofu && t.seeded {
		r.emulator = t.seedRoot().emulator
	} else if err := t.startEmulator(ctx, r); err != nil {
		return err
	}
	r.env = slices.DeleteFunc(r.env, enginetest.ReachesAWS)
	r.env = append(r.env, r.emulator.server.Env()...)
	r.env = append(r.env, "HOME="+t.dir)
	return nil
}

func (t *trial) startEmulator(ctx context.Context, r *root) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	host, port, _ := strings.Cut(address, ":")
	cmd := exec.CommandContext(ctx, filepath.Join(t.tools, "bin", "moto_server"), "-H", host, "-p", port)
	cmd.Dir = t.dir
	cmd.Env = []string{"MOTO_EC2_LOAD_DEFAULT_AMIS=false", "HOME=" + t.dir}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.emulator = &emulator{server: enginetest.MotoServer{URL: "http://" + address}, cmd: cmd}
	t.emulators = append(t.emulators, r.emulator)

	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; {
		if connection, err := net.Dial("tcp", address); err == nil {
			return connection.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	return errors.New("moto did not listen")
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (t *trial) stopEmulators() {
	for _, e := range t.emulators {
		_ = e.cmd.Process.Kill() // It may have ended already.
		_ = e.cmd.Wait()
	}
}
