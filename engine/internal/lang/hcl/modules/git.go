package modules

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
)

// protocols leaves out ext::, with which a URL runs a command.
var protocols = []string{"https", "http", "ssh", "git", "file"}

// clone checks out a repository at the source's ref, with the user's own git and so with their credentials.
func clone(ctx context.Context, source hclfiles.Source, dir string) error {
	link, err := url.Parse(source.Address)
	if err != nil || !slices.Contains(protocols, link.Scheme) {
		return errors.New("a repository's URL must begin with https://, ssh://, git://, http:// or file://")
	}
	query := link.Query()
	link.RawQuery = ""
	ref := query.Get("ref")
	switch {
	case strings.HasPrefix(ref, "-"):
		return fmt.Errorf("%q is not a branch, a tag or a commit", ref)
	case query.Has("sshkey"):
		return errors.New("sshkey is not supported; give the key to ssh-agent, or name it in GIT_SSH_COMMAND")
	}

	arguments := []string{"clone", "--quiet"}
	depth, _ := strconv.Atoi(query.Get("depth")) // Anything but a number is the whole history.
	if depth > 0 {
		arguments = append(arguments, "--depth="+strconv.Itoa(depth))
	}
	if depth > 0 && ref != "" {
		arguments = append(arguments, "--branch="+ref)
	}
	err = git(ctx, link, filepath.Dir(dir), append(arguments, "--", link.String(), dir)...)
	if err == nil && ref != "" {
		err = git(ctx, link, dir, "checkout", "--quiet", ref, "--")
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil {
		if err := git(ctx, link, dir, "submodule", "update", "--quiet", "--init", "--recursive"); err != nil {
			return err
		}
	}
	// It holds the URL, with any token in it, and all of the history.
	return os.RemoveAll(filepath.Join(dir, ".git"))
}

func git(ctx context.Context, link *url.URL, dir string, arguments ...string) error {
	stall := []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"}
	cmd := exec.CommandContext(ctx, "git", append(stall, arguments...)...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	// A git hook that runs init has these set for its own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("it is in a git repository, and git is not installed")
	}
	said := strings.Join(strings.Fields(string(output)), " ")
	if link.User != nil {
		said = strings.ReplaceAll(said, link.User.String()+"@", "")
	}
	return fmt.Errorf("git %s failed: %s", arguments[0], said)
}
