variable "name" {
  type = string
}

variable "port" {
  type = number

  validation {
    condition     = var.port >= 1024
    error_message = "A service does not run as root, so its port must be 1024 or above."
  }
}

variable "password" {
  type      = string
  sensitive = true
}

resource "random_pet" "host" {
  prefix = var.name
}

resource "local_file" "config" {
  filename = "out/${var.name}.conf"
  content  = templatefile("${path.module}/service.conf.tftpl", { host = random_pet.host.id, port = var.port })
}

resource "local_sensitive_file" "environment" {
  filename = "out/${var.name}.env"
  content  = "DATABASE_PASSWORD=${var.password}\n"
}

output "address" {
  value = "${random_pet.host.id}:${var.port}"
}
