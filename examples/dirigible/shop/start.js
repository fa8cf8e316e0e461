import { consumer } from "sdk/kafka";

consumer.topic("orders", { "group.id": "shop" }).startListening("/shop/handlers/on-order", 1000);
