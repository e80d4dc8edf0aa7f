// Package planjson writes a plan in the format of tofu show -json, for the policy and cost tools that read it.
//
// That format lists every resource, and a plan holds only what changes. The rest comes from the state.
// OpenTofu prints secrets, and flags them beside their values. Here they are flagged alike, and masked.
package planjson
