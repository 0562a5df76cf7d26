CREATE TABLE `launch_reports` (
	`session_id` text PRIMARY KEY NOT NULL,
	`token_id` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
