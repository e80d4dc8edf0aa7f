//go:build linux

package main_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// filesAtRest saves a plan and a backup, and returns their names with those of the state's files.
func (s *secretsTrial) filesAtRest() []string {
	s.run("plan", "--destroy", "--out", "resting.plan")
	s.run("state", "backup", "resting.backup", "--force")
	names := []string{"resting.plan", "resting.backup"}
	entries, err := os.ReadDir(filepath.Join(s.dir, ".plangate"))
	check(s.t, err)
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			names = append(names, filepath.Join(".plangate", entry.Name()))
		}
	}
	return names
}

// holdingAny returns the files that hold a canary in any form, which may be inside Base64 at any offset.
func (s *secretsTrial) holdingAny(files, canaries []string) []string {
	var forms []string
	for _, canary := range canaries {
		forms = append(forms, echoesOf(canary)...)
		for offset := range 3 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(canary[offset:offset+12])))
		}
	}
	return slices.DeleteFunc(files, func(name string) bool {
		content := s.read(name)
		return !slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(content, form) })
	})
}

// encrypt encrypts a state that has been in the clear, under its running servers.
func (s *secretsTrial) encrypt(canaries []string) {
	s.cli("state encrypt --recipient "+s.key+".pub", "state decrypt", "state encrypt --recipient password.txt")
	if found := s.holdingAny(s.filesAtRest(), canaries); len(found) != 3 {
		s.t.Fatalf("in the clear, the state, the plan file and the backup should all show a canary, but %q do", found)
	}
	s.run("state", "encrypt", "--recipient", s.key+".pub")
	s.wantNoneAtRest(canaries)
}

func (s *secretsTrial) wantNoneAtRest(canaries []string) {
	if found := s.holdingAny(s.filesAtRest(), canaries); len(found) > 0 {
		s.t.Errorf("although the state is encrypted, there is a canary in %q", found)
	}
}
