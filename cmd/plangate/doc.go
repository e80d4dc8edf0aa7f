// Command plangate plans and applies infrastructure changes for people, pipelines and agents.
package main
