variable "services" {
  description = "The port of each service."
  type        = map(number)
  default     = { api = 8080, web = 8081 }
}

resource "random_password" "database" {
  length  = 24
  special = false

  lifecycle {
    prevent_destroy = true
  }
}

module "service" {
  source   = "./modules/service"
  for_each = var.services

  name     = each.key
  port     = each.value
  password = random_password.database.result
}

output "addresses" {
  description = "Where each service listens."
  value       = { for name, service in module.service : name => service.address }
}
