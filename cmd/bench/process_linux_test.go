package main

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestAForkIsNotCountedAsAProgram(t *testing.T) {
	if !runsOwnProgram(strconv.Itoa(os.Getpid())) {
		t.Error("this process is taken for a fork")
	}
	// The subshell is a fork that never runs another program. It ends when its input does.
	shell := exec.Command("sh", "-c", "exec 3<&0; (read line <&3) & echo $!; wait")
	input, err := shell.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := shell.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = shell.Wait() }()
	defer input.Close()
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	if fork := strings.TrimSpace(line); highWaterMark(fork) == 0 || runsOwnProgram(fork) {
		t.Errorf("the fork %s is gone, or is taken for a program", fork)
	}
}
