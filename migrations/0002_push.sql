CREATE TABLE `push_buttons` (
	`digest` text PRIMARY KEY NOT NULL,
	`subscription_id` text NOT NULL,
	`item_id` text NOT NULL,
	`allows` text,
	`expires_at` integer NOT NULL,
	`used_at` integer,
	FOREIGN KEY (`subscription_id`) REFERENCES `push_subscriptions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `push_settled_questions` (
	`subscription_id` text NOT NULL,
	`item_id` text NOT NULL,
	`at` integer NOT NULL,
	PRIMARY KEY(`subscription_id`, `item_id`),
	FOREIGN KEY (`subscription_id`) REFERENCES `push_subscriptions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `push_subscriptions` (
	`id` text PRIMARY KEY NOT NULL,
	`target` text NOT NULL,
	`label` text,
	`prefs` text NOT NULL,
	`owner` text NOT NULL,
	`credential` text NOT NULL,
	`created_at` integer NOT NULL,
	`last_sent_at` integer,
	`last_error` text,
	`digest_count` integer DEFAULT 0 NOT NULL,
	`digest_since` integer,
	`digest_last_at` integer,
	`digest_last_title` text
);
--> statement-breakpoint
CREATE TABLE `vapid_keys` (
	`public_key` text PRIMARY KEY NOT NULL,
	`private_key` text NOT NULL
);
