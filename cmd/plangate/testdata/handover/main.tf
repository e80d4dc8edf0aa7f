provider "random" {
  alias = "other"
}

variable "word" {
  type      = string
  default   = "canary-of-the-variable"
  sensitive = true
}

variable "services" {
  description = "The number of workers of each service."
  type        = map(number)
  default     = { api = 2, "web.v2" = 1 }
}

resource "random_password" "database" {
  provider = random.other
  length   = 20
  special  = false

  lifecycle {
    prevent_destroy = true
  }
}

# OpenTofu shows this id, and all that is made of it. plangate keeps them secret.
resource "random_pet" "echo" {
  prefix = var.word
}

resource "terraform_data" "after-echo" {
  input = { name = random_pet.echo.id, list = [1, var.word], size = 1 }
}

module "service" {
  source   = "./modules/service"
  for_each = var.services
  providers = {
    random = random.other
  }

  name     = each.key
  workers  = each.value
  password = random_password.database.result
}

data "local_file" "config" {
  filename   = module.service["api"].config
  depends_on = [module.service]
}

resource "null_resource" "reload" {
  triggers = { config = data.local_file.config.content_md5, kind = "first" }

  lifecycle {
    create_before_destroy = false
    ignore_changes        = [triggers["kind"]]
  }
}

resource "random_id" "old" {
  byte_length = 4

  lifecycle {
    create_before_destroy = true
  }
}

output "workers" {
  description = "The names of the workers."
  value       = { for name, service in module.service : name => service.workers }
}

output "password" {
  value     = random_password.database.result
  sensitive = true
}

output "echo" {
  value = random_pet.echo.id
}

output "nothing" {
  value = null
}
