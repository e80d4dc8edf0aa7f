package templates

import "encoding/json"

// A bucket that is never public.
#Bucket: {
	#aws:       _
	#name:      string
	#protected: *false | bool

	store: #aws.#Resource.aws_s3_bucket & {
		bucket: #name
		$lifecycle: prevent_destroy: #protected
	}

	private: #aws.#Resource.aws_s3_bucket_public_access_block & {
		bucket:                  store.id
		block_public_acls:       true
		block_public_policy:     true
		ignore_public_acls:      true
		restrict_public_buckets: true
	}
}

// A queue of jobs, and a role that may take them and use the objects of one bucket.
#Worker: {
	#aws:    _
	#name:   string
	#bucket: _

	queue: #aws.#Resource.aws_sqs_queue & {
		name:                       #name
		visibility_timeout_seconds: *60 | int
	}

	trust: #aws.#Data.aws_iam_policy_document & {
		statement: [{
			actions: ["sts:AssumeRole"]
			principals: [{type: "Service", identifiers: ["ecs-tasks.amazonaws.com"]}]
		}]
	}

	role: #aws.#Resource.aws_iam_role & {
		name:                 #name
		max_session_duration: 3600
		assume_role_policy:   trust.json
	}

	access: #aws.#Resource.aws_iam_role_policy & {
		name: "access"
		// The quotes keep this label from hiding the role above.
		"role": role.name
		// An aws_iam_policy_document would be read again at apply, and so look changed, whenever the queue is tuned.
		policy: json.Marshal({
			Version: "2012-10-17"
			Statement: [
				{Effect: "Allow", Action: ["sqs:DeleteMessage", "sqs:ReceiveMessage"], Resource: queue.arn},
				{Effect: "Allow", Action: ["s3:GetObject", "s3:PutObject"], Resource: "\(#bucket.arn)/*"},
			]
		})
	}
}
