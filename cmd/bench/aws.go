package main

import (
	"fmt"

	"github.com/plangate/plangate/engine/enginetest"
)

// awsServiceSize counts the resources of one service. Its max is in the parameter n<i>, which an edit updates.
const awsServiceSize = 4

const cueAWSProvider = `package estate

import "pravo.dev/providers/hashicorp/aws"

$aws: aws.#Provider & {region: "` + enginetest.AWSRegion + `"}
`

const hclAWSProvider = `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region = "` + enginetest.AWSRegion + `"
}
`

// These are the contents of strings, in both languages.
const (
	trustPolicy = `{\"Statement\":[{\"Action\":\"sts:AssumeRole\",\"Effect\":\"Allow\",` +
		`\"Principal\":{\"Service\":\"ecs-tasks.amazonaws.com\"}}],\"Version\":\"2012-10-17\"}`
	logPolicy = `{\"Statement\":[{\"Action\":\"logs:PutLogEvents\",\"Effect\":\"Allow\",` +
		`\"Resource\":\"%s\"}],\"Version\":\"2012-10-17\"}`
)

const cueServiceText = `logs%[1]d: $aws.#Resource.aws_cloudwatch_log_group & {
	name:              "/service/s%[1]d"
	retention_in_days: 30
}
role%[1]d: $aws.#Resource.aws_iam_role & {
	name:               "s%[1]d"
	assume_role_policy: "%[3]s"
}
grant%[1]d: $aws.#Resource.aws_iam_role_policy & {
	name:   "logs"
	role:   role%[1]d.name
	policy: "%[4]s"
}
n%[1]d: $aws.#Resource.aws_ssm_parameter & {
	name:  "/service/s%[1]d/settings"
	type:  "String"
	value: "max=%[2]d logs=\(logs%[1]d.arn)"
}
`

func cueService(i, most int) string {
	grant := fmt.Sprintf(logPolicy, fmt.Sprintf(`\(logs%d.arn)`, i))
	return fmt.Sprintf(cueServiceText, i, most, trustPolicy, grant)
}

const hclServiceText = `resource "aws_cloudwatch_log_group" "logs%[1]d" {
  name              = "/service/s%[1]d"
  retention_in_days = 30
}
resource "aws_iam_role" "role%[1]d" {
  name               = "s%[1]d"
  assume_role_policy = "%[3]s"
}
resource "aws_iam_role_policy" "grant%[1]d" {
  name   = "logs"
  role   = aws_iam_role.role%[1]d.name
  policy = "%[4]s"
}
resource "aws_ssm_parameter" "n%[1]d" {
  name  = "/service/s%[1]d/settings"
  type  = "String"
  value = "max=%[2]d logs=${aws_cloudwatch_log_group.logs%[1]d.arn}"
}
`

func hclService(i, most int) string {
	grant := fmt.Sprintf(logPolicy, fmt.Sprintf("${aws_cloudwatch_log_group.logs%d.arn}", i))
	return fmt.Sprintf(hclServiceText, i, most, trustPolicy, grant)
}
