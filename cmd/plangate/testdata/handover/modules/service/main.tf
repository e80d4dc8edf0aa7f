terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

variable "name" {}

variable "workers" {
  type = number
}

variable "password" {
  sensitive = true
}

resource "random_pet" "worker" {
  count  = var.workers
  prefix = var.name
}

resource "local_file" "config" {
  filename = "out/${var.name}.conf"
  content  = join("\n", random_pet.worker[*].id)
}

resource "local_sensitive_file" "environment" {
  filename = "out/${var.name}.env"
  content  = "PASSWORD=${var.password}"
}

output "config" {
  value = local_file.config.filename
}

output "workers" {
  value = random_pet.worker[*].id
}
